"""How files spell a value that is not there, in lower case."""

MISSING_MARKS = {"na", "n/a", "#n/a", "nan", "null", "?", "-"}
BLANKS = {"", "<na>", "none", *MISSING_MARKS}  # where a number is wanted; as a label, `none` may be a class
