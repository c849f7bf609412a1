// Functions that remember what they have worked out.

/**
 * @template T
 * @param {() => T} make
 */
export function once(make) {
  /** @type {T | undefined} */
  let made;
  return () => (made ??= make());
}

/**
 * Remembers the answer to the latest question.
 * @template {unknown[]} Question
 * @template T
 * @param {(...question: Question) => T} answer
 * @returns {(...question: Question) => T}
 */
export function latestOf(answer) {
  /** @type {{question: Question, answer: T} | undefined} */
  let latest;
  return (...question) => {
    if (!latest || question.some((part, i) => part !== latest?.question[i]))
      latest = { question, answer: answer(...question) };
    return latest.answer;
  };
}
