// The symbol filter. A symbol matches a query if it matches every term of it.

const IGNORED_TERMS = new Set(["mm", "x", "×", "layer"]);

const foldText = (text) => text.normalize("NFKC").toLowerCase().replace(/[’′]/g, "'").replace(/”|''/g, '"');
const splitTerms = (text) =>
  foldText(text)
    .replace(/(?<=\d)[x×](?=\d)/g, " ")
    .split(/\s+/)
    .filter(Boolean);
const splitWords = (text) => foldText(text).split(/[^\p{L}\p{N}]+/u);
const removeSeparators = (term) => term.replace(/(?<=\p{L})[-_.](?=\d)/gu, "");
const getSingulars = (term) => [term, term.replace(/s$/, ""), term.replace(/es$/, ""), term.replace(/ies$/, "y")];

export class SymbolSearch {
  /** @param {Function} getSizeTexts Returns the sizes of a symbol as text, in every unit system. */
  constructor(symbols, getSizeTexts) {
    this.entries = symbols.map((symbol) => {
      const status = symbol.isDoubtful && "doubtful";
      const entity = /\D/.test(symbol.entity) ? symbol.entity : null; // A handle such as "800" would match as a size.
      const fields = [symbol.type, symbol.tag, symbol.layer, entity, `${symbol.id} #${symbol.id}`];
      const terms = splitTerms([...fields, symbol.line_width_mm, ...getSizeTexts(symbol)].join(" "));
      const words = splitWords([symbol.class, symbol.kind, symbol.status, status].filter(Boolean).join(" "));
      return {
        words,
        terms: [...terms, ...splitWords(symbol.layer)].map(removeSeparators),
        text: foldText([...words, symbol.kind, symbol.type, symbol.tag, symbol.layer].join(" ")),
      };
    });
    this.vocabulary = new Set(this.entries.flatMap(({ words }) => words));
  }

  /** Return a predicate on symbols. */
  compileQuery(query) {
    const predicates = splitTerms(query)
      .filter((term) => !IGNORED_TERMS.has(term))
      .map((term) => this.#compileTerm(term.replace(/(?<=^\d+)mm$/, "")));
    return (symbol) => predicates.every((predicate) => predicate(this.entries[symbol.index]));
  }

  #compileTerm(term) {
    // "doors" means the class, and not the windows on a layer named "DOORS-WINDOWS".
    const word = getSingulars(term).find((candidate) => this.vocabulary.has(candidate));
    if (word) return ({ words }) => words.includes(word);
    // A term with a digit must match in full, so that "D1" does not find D10.
    const exactTerm = removeSeparators(term);
    if (/\d/.test(term)) return ({ terms }) => terms.includes(exactTerm);
    return ({ text, terms }) => text.includes(term) || terms.includes(term);
  }
}
