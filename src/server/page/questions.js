// Turns a view into a request, and the reply into an Answer.

import {Answer} from "./answer.js";
import {Explanation} from "./explanation.js";
import {Outage, Plan} from "./moves.js";
import {OutageKeys, Outages} from "./outages.js";
import {ask} from "./server.js";

// What can be shown of a question before its answer. Mostly that is nothing.
export const previewOf = (view, cluster) =>
    "outages" in view && !("domain" in view) ? new OutageKeys(cluster, view.outages) : undefined;

// The workloads that lack pods, and a pod of each sort that waits or does not start.
export const askWhatIsStuck = (signal) =>
    ask("explain", JSON.stringify({pending: {}, includeStuck: true, omitNodes: true, omitSummary: true}), signal);

// Returns a function from a view of the same question to its Answer.
export async function askAbout(view, cluster, signal) {
  const post = (path, request) => ask(path, JSON.stringify(request), signal);
  const always = (answer) => () => answer;

  if ("manifest" in view) {
    if (view.text === undefined) {
      throw new Error("A pasted manifest is not kept in the address, as it may hold secrets. Paste it again.");
    }
    const {items} = await ask("page/manifest", view.text, signal);
    return ({part}) => new Explanation(items, cluster, part);
  }
  if (view.pod) {
    const [podName, podNamespace] = view.pod.split(/\/(.*)/s, 2).reverse();
    return always(new Explanation([await post("explain", {podName, podNamespace})], cluster));
  }
  if (view.workload) {
    const [kind, namespace, name] = view.workload.split("/");
    return always(new Explanation([await post("explain", {manifest: {existing: {kind, namespace, name}}})], cluster));
  }
  if ("outages" in view) {
    const key = view.outages;
    if (!("domain" in view)) return always(new Outages(await post("simulate", {failEach: key}), cluster, key));
    const simulation = await post("simulate", {failures: [`${key}=${view.domain}`]});
    return always(new Outage(simulation, cluster.nodes, key, view.domain));
  }
  return always("moves" in view ? new Plan(await post("rebalance", {})) : new Answer());
}
