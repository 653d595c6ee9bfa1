"""What a model sees: the tools' schemas, the text of their results, and adapters for frameworks."""
