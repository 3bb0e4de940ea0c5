// The nodes and the pending pods, as /page/cluster gave them at one time.

import {naturally} from "./dom.js";

// A label with more values than this makes no useful map.
const MAX_GROUPS = 1000;

export class Cluster {
  constructor({nodes, pending, versionNote}) {
    this.versionNote = versionNote;
    this.readAt = new Date();
    this.pending = pending;
    this.nodes = nodes.map(({name, labels}) => ({name, labels: new Map(Object.entries(labels))}))
                     .sort((a, b) => naturally(a.name, b.name));
    this.byName = new Map(this.nodes.map((node) => [node.name, node]));

    const values = new Map();
    for (const {labels} of this.nodes) {
      for (const [key, value] of labels) values.set(key, (values.get(key) ?? new Set()).add(value));
    }
    // The labels that nodes can be grouped by.
    this.keys = [...values.keys()].filter((key) => values.get(key).size <= MAX_GROUPS).sort();
    this.zoneKey = this.keys.findLast((key) => /(^|\/)zone$/.test(key));
    this.rackKey = this.keys.find((key) => /(^|[/.])rack$/.test(key));
  }

  labelsOf(node) {
    return this.byName.get(node).labels;
  }
}
