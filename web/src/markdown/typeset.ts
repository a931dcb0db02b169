/** Loaded when the first formula is shown. */
import font from "@fontsource/stix-two-math/files/stix-two-math-latin-400-normal.woff2";
import temml from "temml";
import "temml/dist/Temml-Local.css";

const LONGEST = 5000;

// Without a font that is made for mathematics, a browser does not even lower a subscript.
const sources = `local("STIX Two Math"), local("Cambria Math"), url("${new URL(font, import.meta.url)}")`;
document.fonts.add(new FontFace("Formulas", sources, { display: "swap" }));

/** Replaces a formula's source with MathML, unless it is not valid TeX. */
export function typeset(formula: Element): void {
  const tex = formula.textContent ?? "";
  if (tex.length > LONGEST) return;
  const [math, displayMode] = [document.createElement("span"), formula.classList.contains("display")];
  try {
    temml.render(asMeant(tex), math, { displayMode, throwOnError: true, maxSize: [20, 200] });
  } catch {
    return;
  }
  for (const element of math.querySelectorAll("[id], [href]")) {
    element.removeAttribute("id"); // of \label and \ref, which could reach the rest of the page
    element.removeAttribute("href");
  }
  formula.replaceChildren(...math.childNodes);
  formula.setAttribute("title", tex);
}

/** TeX takes % for a comment, and breaks lines only in an environment. A model means a percentage, and a break. */
function asMeant(tex: string): string {
  const withoutComments = tex.replace(/\\.|%/gs, (found) => (found === "%" ? "\\%" : found));
  const hasBareBreak = tex.includes("\\\\") && !tex.includes("\\begin");
  return hasBareBreak ? `\\begin{gathered}${withoutComments}\\end{gathered}` : withoutComments;
}
