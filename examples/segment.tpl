# Chinese word segmentation. Column 0 is the character; its label says whether it
# begins a word (B), lies in the middle (M), ends one (E) or is a word alone (S).

# The character and two on either side.
Uhere:%x[0,0]
Uleft:%x[-1,0]
Uright:%x[1,0]
Uleft2:%x[-2,0]
Uright2:%x[2,0]

# Pairs of characters, which recognise the common two-character words.
Uwith_left:%x[-1,0]/%x[0,0]
Uwith_right:%x[0,0]/%x[1,0]
Ubefore:%x[-2,0]/%x[-1,0]
Uafter:%x[1,0]/%x[2,0]
Uaround:%x[-1,0]/%x[1,0]

# Transitions between labels.
B
