"""Tables, rounds and everything else that knows about cards."""
