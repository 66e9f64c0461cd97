"""Model types: a frozen spec whose fit returns an immutable fitted model."""
