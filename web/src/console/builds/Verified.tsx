import type { Schemas } from "../../api/client";
import { localised } from "../../preferences/language";

const coverages = localised<Record<Schemas["Build"]["coverage"], string>>(
  { full: "Verified", content: "Content checked", partial: "Partly checked", none: "Unverified" },
  { full: "已验证", content: "已检查内容", partial: "部分已检查", none: "未验证" },
);

export function Verified({ build: { verified, coverage } }: { build: Schemas["Build"] }) {
  return <span class={`badge ${verified ? "success" : "warning"}`}>{coverages[coverage]}</span>;
}
