version: 1
describes: hypothesis
proposes: [concepts, joins, metrics]
text: |
  The data describes a database table, with code that uses it and the columns of other tables. Names may be obscure.
  Propose what one row stands for, what its states and defaults mean, and the joins from its columns to other tables' keys.
  The data will test each join. Propose a metric only if the data gives its formula.
