"""What a method's author touches, and then a folder for each family of methods.

base         `Method`, the contract
settings     the kinds of setting, and `learned`
training     what `_fit` and `_score` are given
explanation  what `_explain` returns
registry     methods by name or import path, `register` and `load`
storage      the format of a saved model
"""
