version: 1
describes: implementation
proposes: [lessons]
text: |
  The data is a ticket or the message of a fix, perhaps with the fixed code as it is now. It says what went wrong once.
  Propose the lesson, if there is one: the risk that may recur, what sets it off, why, the remedy, and when it does not apply.
  A reporter's guess is no cause. A typo, or advice that would fit any project, is no lesson.
