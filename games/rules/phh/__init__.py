"""The open Poker Hand History format (github.com/uoftcprg/phh-std), read and written."""
