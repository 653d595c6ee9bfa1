"""The one gate, the Web facade, the tools' schemas and the text that a model reads."""
