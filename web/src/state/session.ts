import { api, me, ok } from "../api/client";
import { forgetAll, remember } from "../preferences/storage";
import { myId } from "./people";

const SWITCHED = "switched-at";

// Tabs share the cookie, so one that stayed as it is would act as someone else.
addEventListener("storage", ({ key }) => key === SWITCHED && location.reload());

/** The key of something that this browser keeps for whoever is signed in, until they sign out. */
export const privately = (...parts: string[]) => ["account", myId(), ...parts].join(":");

export async function identify(): Promise<void> {
  me.value = await ok(api.GET("/api/v1/me"));
}

export async function signIn(code: string, name?: string): Promise<void> {
  const { id } = await ok(api.POST("/api/v1/sign-ins", { body: { code, name } }));
  forgetAll("account:", `account:${id}:`);
  startAfresh();
}

export async function signOut(which: "current" | "all"): Promise<void> {
  const mine = privately(""); // a poll may get 401 before the response comes, and then nobody is signed in
  await ok(api.DELETE("/api/v1/sign-ins/{sign_in}", { params: { path: { sign_in: which } } }));
  forgetAll(mine);
  sessionStorage.clear();
  startAfresh();
}

/** Leaves no link's code in the browser's history, and nothing of an account in memory. */
function startAfresh(): void {
  remember(SWITCHED, Date.now());
  history.replaceState(null, "", location.pathname);
  location.reload();
}
