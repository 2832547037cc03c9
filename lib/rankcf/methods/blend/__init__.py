"""The learnt blend, by which the default method finds items.

tables     for each item, the few others that it speaks most for
history    a user's items as weights: all of them, the latest, those chosen again
evidence   a part is a table applied to such weights; the parts find and score the candidates
rehearsal  the training data that is set aside to learn from
weights    ListCF's top-1 cross-entropy, minimised over the parts' weights
learning   which parts the data allows, and which of them earn their keep
model      the method, which joins those
"""
