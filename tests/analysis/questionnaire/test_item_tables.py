import pandas as pd

from likertnorms.core import score_questionnaire


def test_a_table_of_wordings_joins_the_items_and_says_what_it_lacks(answers, key):
    table = pd.DataFrame({"item": key["item"], "wording": "I am " + key["item"], "loading": 2})
    scores = score_questionnaire(answers.head(60), key, item_table=table.iloc[:0:-1])
    assert scores.items.columns[-2:].tolist() == ["wording", "table_1_loading"]
    assert scores.items["wording"][1:].tolist() == table["wording"][1:].tolist()
    assert pd.isna(scores.items["wording"][0])
    (joined,) = [note for note in scores.notes if note.code == "item_table_joined"]
    assert joined.fields["missing"] == (key["item"][0],)
