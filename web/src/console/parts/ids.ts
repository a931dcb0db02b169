/** The external platforms and the forms of their ids, which an owner types for a person or room not yet seen. */

import { signal } from "@preact/signals";
import { api, ok, type Schemas } from "../../api/client";

/** Empty until the server has said. A component that reads it renders again then. */
export const external = signal<Schemas["ChatPlatform"][]>([]);

export async function loadPlatforms(): Promise<void> {
  if (external.value.length === 0) external.value = (await ok(api.GET("/api/v1/platforms"))).platforms;
}

const anyOf = (kind: "name" | "person_ids" | "room_ids") => `(?:${external.value.map((each) => each[kind]).join("|")})`;

/** A pattern for the name of any of them. */
export const anyExternal = () => anyOf("name");

/** A short word without a digit is the beginning of a name, even if it has the form of an id. */
const NO_WORD = "(?=.*\\d|.{9})";

/** A platform's name in front is dropped, since People shows an identity with it. */
const idOfForm = (form: string, text: string) => text.match(`^(?:${anyExternal()}:)?${NO_WORD}(${form})$`)?.[1];

export const personIdIn = (text: string) => idOfForm(anyOf("person_ids"), text);

export const roomIdIn = (text: string) => idOfForm(anyOf("room_ids"), text);

export const roleIdIn = (text: string) => idOfForm("[1-9]\\d{0,19}", text);

export const roomKeyIn = (text: string) => text.match(`^${anyExternal()}:[\\w@.-]+(?::[\\w@.-]+){1,2}$`)?.[0];
