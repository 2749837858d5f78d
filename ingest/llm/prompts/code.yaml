version: 1
describes: implementation
proposes: [concepts, behaviours, relations]
text: |
  The data is source code. It shows what happens, not what should happen or why.
  Propose concepts for the business things and states that it stands for, and behaviours that a caller could get wrong:
  what an absent, empty or default value does, which change of state is refused, what makes two things the same.
  Do not retell the code, and do not describe the language or a library.
  Give an assertion only if the behaviour says no more than that one name calls, uses or extends another.
