"""The Lark grammar, installed as `logicover.grammar`."""
