"""How Python becomes machine code. Nothing here knows about cards."""
