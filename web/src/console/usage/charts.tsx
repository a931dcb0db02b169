import { localised } from "../../preferences/language";
import { Table } from "../parts/layout";
import { words } from "../parts/texts";
import { type Cost, MEASURES, type Measure, monthName, shown, unknownCalls } from "./measures";

const HEIGHT = 190;
const TOP = 20;
const BASE = HEIGHT - 24;

const t = localised(
  { unknown: (calls: number) => `+ ${calls} unknown` },
  { unknown: (calls: number) => `另有 ${calls} 次未知` },
);

export interface Line {
  name: string;
  cost: Cost;
}

interface Props {
  label: string;
  lines: Line[];
  measure: Measure;
}

/** One column for each month. The last is the chosen one. */
export function Columns({ label, lines, measure }: Props) {
  const most = highest(lines, measure);
  const slot = 100 / lines.length;
  return (
    <svg class="console-columns" height={HEIGHT} role="img" aria-label={label}>
      {[TOP, (TOP + BASE) / 2, BASE].map((y) => (
        <line key={y} x2="100%" y1={y} y2={y} />
      ))}
      <text class="scale" y={TOP - 6}>
        {shown(measure, most, "compact")}
      </text>
      {lines.map(({ name, cost }, index) => {
        const figure = cost[measure];
        const height = figure ? Math.max(((BASE - TOP) * figure) / most, 2) : 0;
        const middle = `${slot * (index + 0.5)}%`;
        return (
          <g key={name}>
            <title>{`${monthName(name)}: ${shown(measure, figure)}`}</title>
            <rect x={`${slot * (index + 0.2)}%`} width={`${slot * 0.6}%`} y={BASE - height} height={height} rx="3" />
            <text class="figure" x={middle} y={BASE - height - 6}>
              {figure === null ? "?" : figure > 0 && shown(measure, figure, "compact")}
            </text>
            <text class="month" x={middle} y={HEIGHT - 6}>
              {monthName(name, { month: "short" })}
            </text>
          </g>
        );
      })}
    </svg>
  );
}

/** All figures, with a bar for the chosen one. */
export function Bars({ label, heading, lines, measure }: Props & { heading: string }) {
  const most = highest(lines, measure);
  return (
    <div class="console-bars">
      <Table label={label} columns={[heading, ...MEASURES.map((each) => words[each])]}>
        {lines.map(({ name, cost }, index) => (
          <tr key={index}>
            <th scope="row">
              {name}
              <Bar share={(cost[measure] ?? 0) / most} />
            </th>
            {MEASURES.map((each) => (
              <td key={each} data-label={words[each]}>
                <Figure cost={cost} measure={each} />
              </td>
            ))}
          </tr>
        ))}
      </Table>
    </div>
  );
}

export function Bar({ share }: { share: number }) {
  return (
    <svg class="console-bar" height="6" aria-hidden="true">
      <rect width="100%" height="6" rx="3" />
      <rect width={`${100 * Math.min(share, 1)}%`} height="6" rx="3" />
    </svg>
  );
}

/** What nobody reported is said to be unknown, and is never shown as nothing. */
export function Figure({ cost, measure }: { cost: Cost; measure: Measure }) {
  const unknown = cost[measure] === null ? 0 : unknownCalls(cost, measure);
  return (
    <>
      {shown(measure, cost[measure])}
      {unknown > 0 && <small>{t.unknown(unknown)}</small>}
    </>
  );
}

function highest(lines: Line[], measure: Measure): number {
  return Math.max(...lines.map(({ cost }) => cost[measure] ?? 0)) || 1;
}
