"""Marks that carry no clinical content."""

# De-identification marks: MIMIC-III's [**Hospital 12**] and MIMIC-IV's ___.
PLACEHOLDER = r"\[\*\*[^\[\]]{0,120}?\*\*\]|_{3,}"
# Ruled lines, and the lone full stop that some record systems write for an empty line.
SEPARATOR = r"[-=*~#—─]{3,}|(?m:^[ \t]*\.[ \t]*\r?$)"
