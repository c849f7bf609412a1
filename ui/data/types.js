// What the views are drawn from, wherever it came from.

/**
 * A function, or at another granularity a file, a line or an address.
 * @typedef {object} Func
 * @property {string} key Names it in URLs.
 * @property {string} name As reports print it.
 * @property {string} symbol The function's name alone, if it has one.
 * @property {string} file
 * @property {number} line
 * @property {string} binary
 * @property {boolean} isOwn It is not part of a runtime or a standard library.
 */

/**
 * In a diff `value` is the change, and `base` is what there was before.
 * @typedef {{value: number, base: number}} Amount
 */

/** @typedef {[name: string, size: number][]} Units The smallest first. */

/**
 * `range` is the filter for a value that is a number.
 * @typedef {{text: string, value: number, range?: string}} LabelValue
 * @typedef {{key: string, count: number, values: LabelValue[]}} Label
 */

/**
 * @typedef {object} Summary
 * @property {string} source
 * @property {string} baseSource
 * @property {string} program
 * @property {number} duration
 * @property {string} legend
 * @property {string[]} types
 * @property {number} typeIndex
 * @property {Units} units
 * @property {string} unit That of raw values.
 * @property {number} factor What divide_by multiplies them by.
 * @property {number} total What shares are of.
 * @property {Amount} shown What the filters leave.
 * @property {boolean} isEmpty
 * @property {boolean} isMean
 * @property {boolean} isDiff
 * @property {string} coverage The time range, or for a store what was made of which time.
 * @property {string} baseCoverage
 * @property {boolean} isNormalized
 * @property {boolean} hasTimes
 * @property {boolean} hasNegatives
 * @property {Label[]} labels
 * @property {string[]} warnings
 */

/**
 * @typedef {object} Frame
 * @property {Func | null} func The root of a whole profile has none.
 * @property {Frame | null} parent
 * @property {Frame[]} children Widest first.
 * @property {number} depth
 * @property {number} start
 * @property {number} width The sum of absolute values: in a diff, before plus after.
 * @property {number} value
 * @property {number} base
 * @property {Amount} self
 * @property {Amount & {count: number, width: number}} thin The children that were left out.
 * @property {boolean} isInlined
 */

/**
 * @typedef {object} Tree
 * @property {Frame} root
 * @property {(Func | null)[]} path From the root before any zoom to this one.
 * @property {number} candidates How many functions matched the pivot.
 * @property {'' | '≥' | '≈'} doubt Marks each value but the pivot's total, if stacks may be missing.
 * @property {Frame[]} [frames] In the server's order.
 * @property {{first: number, total: number}} [page] Set if the root has only a page of its children.
 */

/**
 * The key is that of the row that was chosen, where the pattern would match several.
 * @typedef {{pattern: string, key: string}} Subject
 * @typedef {{isInverted: boolean, zoom: string, pivot?: Subject, pageSize?: number}} TreeRequest
 */

/**
 * @typedef {Amount & {exceedsNoise: boolean}} Cell
 * @typedef {{func: Func, flat: Cell, cum: Cell, isNew: boolean, isGone: boolean}} Row
 * @typedef {{rows: Row[], count: number, judgesNoise: boolean}} Table
 */

/** @typedef {{keys: Set<string>, total: Amount | null, bound: '' | 'at least' | 'about'}} Search */

/**
 * @typedef {object} Backend
 * @property {() => Promise<Summary>} summary
 * @property {() => Promise<Table>} table
 * @property {(request: TreeRequest) => Promise<Tree>} tree
 * @property {(text: string) => Promise<Search>} search
 * @property {(request: TreeRequest, text: string) => Promise<Set<Frame['thin']>>} thinMatches
 * @property {() => Promise<import('./times.js').Timeline>} timeline Of all time, whatever the range.
 * @property {(text: string) => Promise<Search>} searchAllTime
 * @property {() => boolean} canCut Whether a time range can be set.
 * @property {Record<string, string>} fixedFilters Those that cannot be changed, by name.
 */

/**
 * A view loads its data, and then draws it only if the state has not changed meanwhile.
 * @typedef {{summary: Summary, search: Search | null}} Context
 * @typedef {{element: HTMLElement, load: () => Promise<(context: Context) => void>}} View
 */

export {};
