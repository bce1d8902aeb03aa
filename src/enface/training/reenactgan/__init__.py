"""The recipe of *ReenactGAN*. docs/reenactgan.md maps it to the paper."""
