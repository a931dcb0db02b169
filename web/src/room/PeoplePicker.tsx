import { useState } from "preact/hooks";
import { useLoad } from "../api/useLoad";
import { detailOf, distinctName, others, refreshPeople } from "../state/people";
import { t } from "../texts/rooms";
import { Avatar } from "../ui/Avatar";

const MOST_WITHOUT_FILTER = 6;

/** Gives its form a `members` field for each person who is ticked. */
export function PeoplePicker({ except = [] }: { except?: string[] }) {
  useLoad(refreshPeople);
  const [filter, setFilter] = useState("");
  const offered = others().filter(({ id }) => !except.includes(id));
  if (offered.length === 0) return <p class="muted">{t.nobodyToAdd}</p>;
  return (
    <>
      {offered.length > MOST_WITHOUT_FILTER && (
        <input
          type="search"
          aria-label={t.findPerson}
          placeholder={t.findPerson}
          onInput={(event) => setFilter(event.currentTarget.value.toLowerCase())}
        />
      )}
      <fieldset class="choices" aria-label={t.people}>
        {offered.map((person) => (
          <div key={person.id} hidden={!distinctName(person).toLowerCase().includes(filter)}>
            <label class="row">
              <Avatar id={person.id} name={person.name} size={28} />
              <span class="grow">
                <bdi>{distinctName(person)}</bdi>
                <span class="item-detail">{detailOf(person)}</span>
              </span>
              <input type="checkbox" name="members" value={person.id} />
            </label>
          </div>
        ))}
      </fieldset>
    </>
  );
}

export const pickedPeople = (fields: FormData) => fields.getAll("members").map(String);
