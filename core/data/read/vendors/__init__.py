"""What each survey tool adds to its exports, in a file for each tool.

A tool's `read` is given a file's table. It returns None if the table isn't that tool's, and
otherwise the table with its `tool` set and its extra header rows taken out.
"""
