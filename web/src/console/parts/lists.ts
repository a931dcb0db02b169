import { api, ok } from "../../api/client";
import { everyPage } from "../../api/everyPage";

export const allAccounts = () =>
  everyPage(async (cursor) => {
    const { people, next } = await ok(api.GET("/api/v1/accounts", { params: { query: { cursor } } }));
    return { items: people, next };
  });

export const allIdentities = () =>
  everyPage(async (cursor) => {
    const { people, next } = await ok(api.GET("/api/v1/people", { params: { query: { cursor } } }));
    return { items: people, next };
  });

export const allInstallations = () =>
  everyPage(async (cursor) => {
    const { installations, next } = await ok(api.GET("/api/v1/installations", { params: { query: { cursor } } }));
    return { items: installations, next };
  });
