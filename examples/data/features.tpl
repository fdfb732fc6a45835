# The word, its shape and its neighbours.
Uword:%x[0,0|lower]
Ushape:%x[0,0|shape]
Ubefore:%x[-1,0|lower]
Uafter:%x[1,0|lower]
# Transitions between labels.
B
