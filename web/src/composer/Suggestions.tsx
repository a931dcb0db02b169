import { SquareSlash } from "lucide-preact";
import { useEffect } from "preact/hooks";
import { t } from "../texts/chat";
import { Avatar, BotAvatar } from "../ui/Avatar";
import type { Suggestion } from "./suggesting";
import type { Completion } from "./useCompletion";

const LIST = "suggestions";
const optionId = (at: number) => `${LIST}-${at}`;

/** The focus stays in the field, which these attributes tie to the list. */
export function fieldAttributes({ isOpen, active }: Completion) {
  return {
    "aria-autocomplete": "list" as const,
    "aria-controls": isOpen ? LIST : undefined,
    "aria-activedescendant": isOpen ? optionId(active) : undefined,
  };
}

export function Suggestions({ completion: { suggestions, active, accept } }: { completion: Completion }) {
  useEffect(() => {
    document.getElementById(optionId(active))?.scrollIntoView({ block: "nearest" });
  }, [active]);
  return (
    <div
      class="suggestions"
      id={LIST}
      role="listbox"
      aria-label={t.suggestions}
      tabIndex={0}
      onMouseDown={(event) => event.preventDefault()}
    >
      {suggestions.map((suggestion, at) => (
        <button
          key={`${suggestion.who?.id} ${suggestion.text}`}
          id={optionId(at)}
          type="button"
          role="option"
          tabIndex={-1}
          aria-selected={at === active}
          onClick={() => accept(suggestion)}
        >
          <Picture who={suggestion.who} />
          <span class="grow">
            <bdi class="item-name">{suggestion.text}</bdi>
            <span class="item-detail">{suggestion.detail}</span>
          </span>
        </button>
      ))}
    </div>
  );
}

function Picture({ who }: Pick<Suggestion, "who">) {
  if (!who) return <SquareSlash size={20} />;
  return who.kind === "bot" ? <BotAvatar name={who.id} size={28} /> : <Avatar id={who.id} name={who.name} size={28} />;
}
