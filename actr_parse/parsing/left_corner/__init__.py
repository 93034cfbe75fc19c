"""The left-corner parser, whose every step is a retrieval from memory."""
