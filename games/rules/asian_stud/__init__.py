"""Asian Stud: each player splits five cards into three and two, against the house hand."""
