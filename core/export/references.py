"""What a report cites."""

RATING_NORMS = (
    "Taylor, J. E., Rousselet, G. A., Scheepers, C., & Sereno, S. C. (2023). Rating norms should "
    "be calculated from cumulative link mixed effects models. Behavior Research Methods, 55. "
    "https://doi.org/10.3758/s13428-022-01814-7"
)
RESPONSE_BIAS = (
    "A solution to the pervasive problem of response bias in self-reports. Proceedings of the "
    "National Academy of Sciences. https://osf.io/e5zc4"
)
