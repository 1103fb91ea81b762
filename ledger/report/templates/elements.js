"use strict";
// The data, and the elements that every section uses. Data only ever becomes text nodes.

const DATA = JSON.parse(document.getElementById("data").textContent);
const FINDINGS = JSON.parse(document.getElementById("findings").textContent);
const PHONE = matchMedia("(max-width: 600px)");
const byId = (id) => document.getElementById(id);
const distinct = (values) => [...new Set(values)];
const whole = (value) => value.toLocaleString("en-US");
const collator = new Intl.Collator("en", { numeric: true });

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const toned = (text, tone) => element("span", { className: `badge ${tone}` }, text);
const badge = (text) => toned(text, text);
const aside = (...children) => element("span", { className: "quiet" }, ...children);

// Lists [name, value, show] as terms and values, without those that have no value.
const facts = (listed) => element("dl", {}, ...listed.filter(([, value]) => value !== null && value !== undefined)
  .map(([name, value, show = String]) => element("div", {}, element("dt", {}, name), element("dd", {}, show(value)))));

// Shows how a result stands, and each of its checks. What did not pass comes first, in the check's own words.
function checksOf(id) {
  if (!Object.hasOwn(FINDINGS.results, id)) return element("p", { className: "quiet" }, "No check was made of it.");
  const { standing, weakest_link: link, passed, others } = FINDINGS.results[id];
  const WORDS = { failed: "failed", skipped: "could not be made", warning: "warned", not_applicable: "not applicable" };
  const line = (name, status, text, words) => element("li", {}, toned(words ? `${name} ${words}` : name, status), " ", aside(text));
  const meaning = (name) => (Object.hasOwn(FINDINGS.meanings, name) ? FINDINGS.meanings[name] : "");
  const unmet = ({ check, status, detail }) => line(check, status, detail, WORDS[status]);
  const isMoot = ({ status }) => status === "not_applicable";
  const reason = link.startsWith(`${id}: `) ? link.slice(id.length + 2) : link;
  const isRepeated = others.some(({ detail }) => link.endsWith(detail));
  const rest = [...passed.map((name) => line(name, "ok", meaning(name))), ...others.filter(isMoot).map(unmet)];
  return element("div", { className: "checks" },
    element("p", {}, "It stands as ", element("b", {}, standing), standing === "proven" || isRepeated ? "." : `: ${reason}`),
    element("ul", {}, ...others.filter((check) => !isMoot(check)).map(unmet)),
    !passed.length ? "" : element("details", {},
      element("summary", {}, `${passed.length} ${passed.length === 1 ? "check" : "checks"} passed: `, aside(passed.join(", "))),
      element("ul", {}, ...rest)));
}
