"""Sending mail. Only `addresses` is light enough to be imported before a mail is due."""
