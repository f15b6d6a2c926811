from corpus.sampling.grammar import Grammar as Grammar
