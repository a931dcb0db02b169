import { Gate } from "../entrance/Gate";
import { localised } from "../preferences/language";
import { href } from "../route";

const t = localised(
  {
    title: "This file cannot be opened",
    toChats: "Go to the chat",
    gone: "It has been deleted or recalled, or you are no longer in its room.",
    reasons: {
      link_spent: "This link has expired. Ask for the file again where you got it.",
      signed_out: "Sign in, and then open the link again.",
      file_on_its_way: "It is still being fetched from the other deployment. Open the link again in a minute.",
      file_unreachable: "The deployment that has it does not answer. Open the link again later.",
      file_untrusted: "The other deployment's TLS certificate was refused. Tell an owner.",
      file_damaged: "What the other deployment has sent is not the file that was posted.",
      unavailable: "That did not go through. Open the link again.",
    },
  },
  {
    title: "无法打开此文件",
    toChats: "前往聊天",
    gone: "它已被删除或撤回，或你已不在其所在的房间。",
    reasons: {
      link_spent: "此链接已过期。请回到原处重新获取文件。",
      signed_out: "请先登录，再重新打开链接。",
      file_on_its_way: "正在从对方部署获取，请一分钟后重新打开链接。",
      file_unreachable: "存放该文件的部署没有响应，请稍后重新打开链接。",
      file_untrusted: "对方部署的 TLS 证书未通过验证，请告知所有者。",
      file_damaged: "对方部署发来的内容与所发布的文件不符。",
      unavailable: "操作未成功，请重新打开链接。",
    },
  },
);

/** Where the server sends a browser that has followed a dead link. `code` is the API's error. */
export function NoFile({ code }: { code: string }) {
  return (
    <Gate title={t.title}>
      <p class="muted">{new Map(Object.entries(t.reasons)).get(code) ?? t.gone}</p>
      <a class="button" href={href()}>
        {t.toChats}
      </a>
    </Gate>
  );
}
