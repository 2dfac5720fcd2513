"""These modules search the whole project for the users of the code that a fix would change."""
