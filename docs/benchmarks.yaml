About: Every figure of Lodestone's speed and cost, from the machine that performance.md names. hack/bench rewrites a table with --report or --record.
Contenders:
  columns: [contender, what runs]
  rows:
  - [stock, kube-scheduler with its default profile]
  - [offload, 'kube-scheduler without InterPodAffinity and PodTopologySpread, and Lodestone as the chart''s offload sets it up']
  - [offload-100, 'the same with percentageOfNodesToScore: 1, so that it is offered 100 nodes and not 500']
  - ['own loop, or loop', 'lodestone serve --schedule, whose Scheduled Events wait until the backlog is bound, and may be dropped']
  - ['with every Event, or loop-events', 'the same with --every-event, which writes them all as kube-scheduler does']
  - [loop-short, 'the own loop on a backlog of stock''s size, so that their placements can be compared']
  - [Binding limit, 'the same writes as the own loop''s, decided beforehand, for 128 pods at a time, with no watch and no Events']
  - [ceiling, an extender that returns a random offered node]
Figures:
  columns: [figure, how it is taken]
  rows:
  - [pods a second, all drains' pods over all drains' time]
  - [creation to Binding, 'for 1,000 pods that are written into etcd at 100 a second, until a watch shows each bound']
  - [CPU a pod, the process's CPU time during the drains]
  - [peak, the process's highest resident size since it started]
  - [violations, 'backlog pods that break a required rule, by the scanning reference in tests/support/reference, each judged as if placed last']
  - [preferred terms met, 'of the backlog''s preferred node and pod terms, once all is placed']
  - ['zone skew, most on a node', 'means over the services that gained pods: the fullest zone less the emptiest, and the most replicas on one node']
  - [CPU spread, 'the standard deviation, over nodes, of the percentage of CPU requested']
Workloads:
  method: Running and pending pods have the same rules, and each rule selects the pod's own service. The backlog is new services unless the table says otherwise.
  columns: [name, rules]
  rows:
  - [mixed, 'a quarter each: required hostname anti-affinity, preferred hostname anti-affinity, zone spread, none']
  - [plain, none]
  - [anti-affinity, required hostname anti-affinity]
  - [namespace-selector, 'the same, with a selector over 100 namespaces']
  - [zone-affinity, required zone affinity]
  - ['preferred-affinity, preferred-anti-affinity', by hostname]
  - ['hard-spread, soft-spread', 'by zone, maxSkew: 1']
  - [node-affinity, 'requires two zones, and prefers a quarter of the nodes']
  - [unique-labels, 'mixed, and each pod has a label of its own']
  - [fresh-selectors, 'mixed; each pending pod joins a running service, with anti-affinity by a selector never seen before']
  - [hostname-affinity, 'services of 10 on one node; each pending pod joins one, so only that node will do']
  - [own-rules, 'Cattle''s rules and those of lodestone.scheduling/rules; stock ignores them, hence its violations']
  - [preemption, 'mixed, on nodes that are full; each pending pod is more important, and needs one victim, which goes at once. More victims than pods count as one
      violation']
  - [devices, 'mixed, with eight devices on two roots on each node; each pending pod claims two of the four large ones, on one root']
  - ['gangs-8, gangs-64, gangs-1000', 'gangs of that size, half of them with hostname anti-affinity; the first keep to a rack, and the others to a zone']
Pods a second, with the slowest and fastest drain:
  method: hack/bench --matrix.
  columns: ['workload, nodes / running', stock, offload, times stock, own loop, times stock, with every Event, Binding limit, of limit]
  rows:
  - ['mixed, 5,000 / 5,000', 113 (108 to 123), 276 (253 to 311), '2.4', '1,010 (952 to 1071)', '8.9', 664 (639 to 728), '1,143 (1079 to 1277)', 88%]
  - ['mixed, 5,000 / 50,000', 45 (40 to 48), 277 (265 to 287), '6.2', 854 (836 to 893), '19.0', 576 (546 to 627), '1,249 (1058 to 1359)', 68%]
  - ['mixed, 5,000 / 150,000', 15 (14 to 15), 254 (219 to 321), '17.5', 924 (786 to 1133), '63.5', 486 (317 to 647), '1,453 (1396 to 1522)', 64%]
  - ['anti-affinity, 5,000 / 50,000', 30 (28 to 33), 307 (300 to 315), '10.4', 868 (826 to 909), '29.3', '-', '-', '-']
  - ['fresh-selectors, 5,000 / 50,000', 38 (36 to 38), 316 (276 to 343), '8.4', '1,014 (868 to 1166)', '26.9', '-', '-', '-']
  - ['gangs-1000, 5,000 / 50,000', '-', '-', '-', 881 (716 to 1043), '-', '-', '-', '-']
  - ['gangs-64, 5,000 / 50,000', '-', '-', '-', 918 (826 to 1022), '-', '-', '-', '-']
  - ['gangs-8, 5,000 / 50,000', '-', '-', '-', '1,060 (1045 to 1087)', '-', '-', '-', '-']
  - ['hard-spread, 5,000 / 50,000', 77 (71 to 82), 287 (251 to 315), '3.7', 991 (910 to 1065), '12.9', '-', '-', '-']
  - ['hostname-affinity, 5,000 / 50,000', 56 (55 to 57), 90 (85 to 104), '1.6', '1,021 (900 to 1092)', '18.1', '-', '-', '-']
  - ['namespace-selector, 5,000 / 50,000', 23 (20 to 25), 319 (296 to 341), '14.1', 916 (883 to 942), '40.5', '-', '-', '-']
  - ['node-affinity, 5,000 / 50,000', 79 (69 to 87), 218 (185 to 247), '2.8', 976 (845 to 1128), '12.4', '-', '-', '-']
  - ['own-rules, 5,000 / 50,000', 51 (50 to 52), 268 (251 to 286), '5.2', 858 (803 to 944), '16.7', '-', '-', '-']
  - ['plain, 5,000 / 50,000', 86 (75 to 99), 282 (265 to 293), '3.3', 863 (777 to 1007), '10.0', '-', '-', '-']
  - ['preferred-affinity, 5,000 / 50,000', 33 (30 to 35), 302 (257 to 336), '9.2', 947 (858 to 1206), '28.8', '-', '-', '-']
  - ['preferred-anti-affinity, 5,000 / 50,000', 31 (29 to 34), 288 (267 to 321), '9.2', '1,063 (998 to 1215)', '34.1', '-', '-', '-']
  - ['soft-spread, 5,000 / 50,000', 98 (95 to 101), 345 (331 to 359), '3.5', 987 (797 to 1145), '10.1', '-', '-', '-']
  - ['unique-labels, 5,000 / 50,000', 43 (40 to 45), 265 (245 to 304), '6.2', 990 (852 to 1187), '23.0', '-', '-', '-']
  - ['zone-affinity, 5,000 / 50,000', 29 (26 to 32), 327 (291 to 363), '11.2', '1,017 (887 to 1373)', '35.0', '-', '-', '-']
From creation to Binding, at 100 pods a second:
  method: hack/bench --matrix.
  columns: ['workload, nodes / running', contender, median ms, p99 ms]
  rows:
  - ['mixed, 5,000 / 5,000', stock, '69.0', '169.1']
  - ['mixed, 5,000 / 5,000', loop, '3.3', '10.8']
  - ['mixed, 5,000 / 50,000', stock, '7,134.0', '14,000.5']
  - ['mixed, 5,000 / 50,000', loop, '3.4', '11.0']
Placement quality, from the lowest drain to the highest:
  method: hack/bench --matrix. The row loop-short is the one to compare with stock's quality, since its backlog has the same size. The two are equal, with two exceptions.
    Under preferred affinity the loop sees every node, so it gathers more replicas on one node than stock's sample lets it. In own-rules, the zone skew comes from
    an affinity that stock ignores.
  columns: ['workload, nodes / running', contender, pods, 'preferred terms met, %', zone skew, most on a node, CPU spread, violations, Pending]
  rows:
  - ['mixed, 5,000 / 5,000', stock, 769 to 795, '100.0', 0.94 to 1.00, 1.00 to 1.06, 0.845 to 0.852, '0', '0']
  - ['mixed, 5,000 / 5,000', offload, 1563 to 1946, '100.0', '1.00', '1.00', 0.765 to 0.787, '0', '0']
  - ['mixed, 5,000 / 5,000', loop, 5949 to 6875, '100.0', 0.99 to 1.00, '1.00', 0.574 to 0.596, '0', '0']
  - ['mixed, 5,000 / 5,000', loop-short, '769', '100.0', '1.00', '1.00', '0.827', '0', '0']
  - ['mixed, 5,000 / 50,000', stock, 252 to 301, '100.0', '1.00', 1.14 to 1.17, 2.841 to 2.848, '0', '0']
  - ['mixed, 5,000 / 50,000', offload, 1563 to 1749, '100.0', '1.00', 1.03 to 1.06, 2.581 to 2.594, '0', '0']
  - ['mixed, 5,000 / 50,000', loop, 5291 to 8022, '100.0', '1.00', 1.02 to 1.06, 1.889 to 2.144, '0', '0']
  - ['mixed, 5,000 / 50,000', loop-short, '301', '100.0', '1.00', '1.14', '2.839', '0', '0']
  - ['mixed, 5,000 / 150,000', stock, 96 to 125, '100.0', '1.00', 1.00 to 1.33, 5.376 to 5.386, '0', '0']
  - ['mixed, 5,000 / 150,000', offload, 1563 to 2594, '100.0', 0.98 to 1.00, 1.13 to 1.24, 4.848 to 5.027, '0', '0']
  - ['mixed, 5,000 / 150,000', loop, 6875 to 7080, '100.0', 0.99 to 1.00, '1.14', 4.212 to 4.237, '0', '0']
  - ['mixed, 5,000 / 150,000', loop-short, '96', '100.0', '1.00', '1.00', '5.385', '0', '0']
  - ['anti-affinity, 5,000 / 50,000', stock, 175 to 204, '-', 0.75 to 1.00, '1.00', 2.851 to 2.857, '0', '0']
  - ['anti-affinity, 5,000 / 50,000', offload, 1563 to 1968, '-', 0.97 to 1.00, '1.00', 2.547 to 2.594, '0', '0']
  - ['anti-affinity, 5,000 / 50,000', loop, 5163 to 7494, '-', '1.00', '1.00', 1.961 to 2.161, '0', '0']
  - ['anti-affinity, 5,000 / 50,000', loop-short, '204', '-', '1.00', '1.00', '2.847', '0', '0']
  - ['fresh-selectors, 5,000 / 50,000', stock, 213 to 240, '-', '0.00', '1.00', 2.849 to 2.854, '0', '0']
  - ['fresh-selectors, 5,000 / 50,000', offload, 1563 to 2054, '-', 0.56 to 1.00, '1.00', 2.537 to 2.612, '0', '0']
  - ['fresh-selectors, 5,000 / 50,000', loop, 5428 to 6875, '-', 0.12 to 1.00, '1.00', 1.994 to 2.130, '0', '0']
  - ['fresh-selectors, 5,000 / 50,000', loop-short, '240', '-', '0.00', '1.00', '2.847', '0', '0']
  - ['gangs-1000, 5,000 / 50,000', loop, 6000 to 7000, '-', '1000.00', 1.29 to 1.33, 1.501 to 1.522, '0', '0']
  - ['gangs-64, 5,000 / 50,000', loop, 5824 to 6912, '-', '64.00', '1.00', 2.654 to 2.750, '0', '0']
  - ['gangs-8, 5,000 / 50,000', loop, 6536 to 6880, '-', '8.00', 1.31 to 1.32, 8.606 to 8.773, '0', '0']
  - ['hard-spread, 5,000 / 50,000', stock, 474 to 493, '-', 0.90 to 1.00, 2.00 to 2.20, 2.792 to 2.794, '0', '0']
  - ['hard-spread, 5,000 / 50,000', offload, 1563 to 1919, '-', '1.00', 1.31 to 1.56, 2.556 to 2.594, '0', '0']
  - ['hard-spread, 5,000 / 50,000', loop, 6312 to 6875, '-', 0.99 to 1.00, 1.09 to 1.13, 1.997 to 2.065, '0', '0']
  - ['hard-spread, 5,000 / 50,000', loop-short, '493', '-', '1.00', '2.10', '2.789', '0', '0']
  - ['hostname-affinity, 5,000 / 50,000', stock, 314 to 356, '-', '11.00', '11.00', 5.395 to 5.399, '0', '0']
  - ['hostname-affinity, 5,000 / 50,000', offload, 535 to 1563, '-', '11.00', '11.00', 5.418 to 5.533, '0', '0']
  - ['hostname-affinity, 5,000 / 50,000', loop, 6823 to 8366, '-', 11.36 to 11.67, 11.36 to 11.67, 6.098 to 6.269, '0', '0']
  - ['hostname-affinity, 5,000 / 50,000', loop-short, '356', '-', '11.00', '11.00', '5.399', '0', '0']
  - ['namespace-selector, 5,000 / 50,000', stock, 125 to 156, '-', 0.75 to 1.00, '1.00', 2.862 to 2.875, '0', '0']
  - ['namespace-selector, 5,000 / 50,000', offload, 1847 to 2078, '-', '1.00', '1.00', 2.541 to 2.564, '0', '0']
  - ['namespace-selector, 5,000 / 50,000', loop, 5890 to 8649, '-', '1.00', '1.00', 1.822 to 2.099, '0', '0']
  - ['namespace-selector, 5,000 / 50,000', loop-short, '156', '-', '0.75', '1.00', '2.859', '0', '0']
  - ['node-affinity, 5,000 / 50,000', stock, 431 to 519, '100.0', 23.40 to 24.00, '1.00', 2.884 to 2.896, '0', '0']
  - ['node-affinity, 5,000 / 50,000', offload, 1447 to 1563, '100.0', 24.44 to 24.97, '1.00', 2.792 to 2.798, '0', '0']
  - ['node-affinity, 5,000 / 50,000', loop, 6327 to 7053, '100.0', 24.84 to 24.91, '1.00', 3.020 to 3.148, '0', '0']
  - ['node-affinity, 5,000 / 50,000', loop-short, '519', '100.0', '23.64', '1.00', '2.884', '0', '0']
  - ['own-rules, 5,000 / 50,000', stock, 125 to 328, '100.0', '1.00', '1.00', 2.865 to 2.912, 17 to 32, '0']
  - ['own-rules, 5,000 / 50,000', offload, 1563 to 2098, '100.0', 10.19 to 10.53, '1.00', 2.552 to 2.608, '0', '0']
  - ['own-rules, 5,000 / 50,000', loop, 5144 to 7079, '100.0', 10.51 to 10.66, '1.00', 1.980 to 2.165, '0', '0']
  - ['own-rules, 5,000 / 50,000', loop-short, '328', '100.0', '8.00', '1.00', '2.863', '0', '0']
  - ['plain, 5,000 / 50,000', stock, 543 to 613, '-', '1.00', '1.00', 2.766 to 2.783, '0', '0']
  - ['plain, 5,000 / 50,000', offload, 1563 to 1832, '-', '1.00', '1.00', 2.566 to 2.594, '0', '0']
  - ['plain, 5,000 / 50,000', loop, 4857 to 7514, '-', '1.00', '1.00', 1.962 to 2.209, '0', '0']
  - ['plain, 5,000 / 50,000', loop-short, '543', '-', '1.00', '1.00', '2.779', '0', '0']
  - ['preferred-affinity, 5,000 / 50,000', stock, 189 to 221, 94.3 to 98.9, 3.20 to 4.00, 4.60 to 6.25, 2.867 to 2.871, '0', '0']
  - ['preferred-affinity, 5,000 / 50,000', offload, 1563 to 2100, 98.0 to 98.8, 3.71 to 4.66, 5.44 to 5.67, 2.694 to 2.732, '0', '0']
  - ['preferred-affinity, 5,000 / 50,000', loop, 6875 to 7537, 95.5 to 95.8, 8.83 to 8.90, 21.74 to 21.80, 4.145 to 4.204, '0', '0']
  - ['preferred-affinity, 5,000 / 50,000', loop-short, '221', '98.6', '12.20', '21.40', '2.926', '0', '0']
  - ['preferred-anti-affinity, 5,000 / 50,000', stock, 188 to 211, '100.0', '1.00', '1.00', 2.850 to 2.853, '0', '0']
  - ['preferred-anti-affinity, 5,000 / 50,000', offload, 1776 to 2138, '100.0', '1.00', '1.00', 2.538 to 2.576, '0', '0']
  - ['preferred-anti-affinity, 5,000 / 50,000', loop, 6239 to 6875, '100.0', 0.99 to 1.00, '1.00', 1.998 to 2.071, '0', '0']
  - ['preferred-anti-affinity, 5,000 / 50,000', loop-short, '211', '100.0', '1.00', '1.00', '2.847', '0', '0']
  - ['soft-spread, 5,000 / 50,000', stock, 571 to 619, '-', 0.92 to 1.00, 1.77 to 2.00, 2.764 to 2.778, '0', '0']
  - ['soft-spread, 5,000 / 50,000', offload, 1998 to 2242, '-', 0.97 to 0.98, 1.27 to 1.40, 2.526 to 2.547, '0', '0']
  - ['soft-spread, 5,000 / 50,000', loop, 6673 to 7160, '-', '1.00', 1.09 to 1.12, 1.977 to 2.018, '0', '0']
  - ['soft-spread, 5,000 / 50,000', loop-short, '619', '-', '1.00', '1.69', '2.760', '0', '0']
  - ['unique-labels, 5,000 / 50,000', stock, 285 to 291, '100.0', '1.00', '1.17', 2.843 to 2.844, '0', '0']
  - ['unique-labels, 5,000 / 50,000', offload, 1563 to 2186, '100.0', 0.98 to 1.00, 1.03 to 1.06, 2.532 to 2.594, '0', '0']
  - ['unique-labels, 5,000 / 50,000', loop, 6167 to 6875, '100.0', '1.00', '1.02', 1.989 to 2.064, '0', '0']
  - ['unique-labels, 5,000 / 50,000', loop-short, '285', '100.0', '1.00', '1.17', '2.841', '0', '0']
  - ['zone-affinity, 5,000 / 50,000', stock, 176 to 200, '-', 44.00 to 50.00, '1.00', 2.922 to 2.931, '0', '0']
  - ['zone-affinity, 5,000 / 50,000', offload, 2090 to 2316, '-', 49.19 to 49.76, '1.00', 2.561 to 2.591, '0', '0']
  - ['zone-affinity, 5,000 / 50,000', loop, 6875 to 8580, '-', 49.82 to 49.88, '1.00', 1.808 to 1.988, '0', '0']
  - ['zone-affinity, 5,000 / 50,000', loop-short, '200', '-', '50.00', '1.00', '2.922', '0', '0']
Cost, as scheduler + extender:
  method: hack/bench --matrix.
  columns: ['workload, nodes / running', contender, pods/s, seconds (drains), 'CPU a pod, ms', the same of API server and etcd, peak MiB]
  rows:
  - ['mixed, 5,000 / 5,000', stock, 113 (108 to 123), 6.5 to 7.1 (3), '10.31', '5.06', '242']
  - ['mixed, 5,000 / 5,000', offload, 276 (253 to 311), 5.5 to 7.7 (3), 2.65 + 0.75, '3.43', 277 + 54]
  - ['mixed, 5,000 / 5,000', limit, '1,143 (1079 to 1277)', 5.4 to 7.4 (3), '0.19', '1.49', '27']
  - ['mixed, 5,000 / 5,000', loop, '1,010 (952 to 1071)', 5.8 to 7.2 (3), '0.34', '1.57', '57']
  - ['mixed, 5,000 / 5,000', loop-events, 664 (639 to 728), 5.5 to 10.6 (3), '0.48', '2.42', '64']
  - ['mixed, 5,000 / 50,000', stock, 45 (40 to 48), 5.2 to 7.4 (3), '36.13', '5.12', '1,047']
  - ['mixed, 5,000 / 50,000', offload, 277 (265 to 287), 5.6 to 6.6 (3), 2.63 + 0.84, '3.43', '1,218 + 84']
  - ['mixed, 5,000 / 50,000', limit, '1,249 (1058 to 1359)', 6.4 to 6.5 (3), '0.18', '1.35', '28']
  - ['mixed, 5,000 / 50,000', loop, 854 (836 to 893), 5.9 to 9.6 (3), '0.34', '1.90', '90']
  - ['mixed, 5,000 / 50,000', loop-events, 576 (546 to 627), 5.8 to 12.6 (3), '0.53', '2.81', '88']
  - ['mixed, 5,000 / 150,000', stock, 15 (14 to 15), 6.6 to 8.2 (3), '124.19', '6.72', '3,146']
  - ['mixed, 5,000 / 150,000', offload, 254 (219 to 321), 7.1 to 9.1 (3), 3.27 + 0.76, '3.47', '3,432 + 135']
  - ['mixed, 5,000 / 150,000', limit, '1,453 (1396 to 1522)', 5.9 to 6.8 (3), '0.16', '1.13', '28']
  - ['mixed, 5,000 / 150,000', loop, 924 (786 to 1133), 6.1 to 9.0 (3), '0.34', '1.74', '135']
  - ['mixed, 5,000 / 150,000', loop-events, 486 (317 to 647), 7.4 to 12.7 (3), '0.52', '3.44', '137']
  - ['anti-affinity, 5,000 / 50,000', stock, 30 (28 to 33), 5.4 to 7.1 (3), '55.75', '5.91', '1,031']
  - ['anti-affinity, 5,000 / 50,000', offload, 307 (300 to 315), 5.1 to 6.6 (3), 2.52 + 0.74, '3.03', '1,231 + 73']
  - ['anti-affinity, 5,000 / 50,000', loop, 868 (826 to 909), 5.9 to 8.3 (3), '0.35', '1.83', '88']
  - ['fresh-selectors, 5,000 / 50,000', stock, 38 (36 to 38), 5.8 to 6.2 (3), '43.69', '5.00', '1,014']
  - ['fresh-selectors, 5,000 / 50,000', offload, 316 (276 to 343), 5.3 to 6.0 (3), 2.49 + 0.76, '2.76', '1,159 + 79']
  - ['fresh-selectors, 5,000 / 50,000', loop, '1,014 (868 to 1166)', 5.1 to 7.9 (3), '0.37', '1.48', '101']
  - ['gangs-1000, 5,000 / 50,000', loop, 881 (716 to 1043), 5.8 to 8.4 (3), '0.37', '1.78', '82']
  - ['gangs-64, 5,000 / 50,000', loop, 918 (826 to 1022), 5.7 to 7.5 (3), '0.34', '1.72', '87']
  - ['gangs-8, 5,000 / 50,000', loop, '1,060 (1045 to 1087)', 6.0 to 6.6 (3), '0.32', '1.46', '104']
  - ['hard-spread, 5,000 / 50,000', stock, 77 (71 to 82), 6.0 to 7.0 (3), '18.49', '6.02', '1,219']
  - ['hard-spread, 5,000 / 50,000', offload, 287 (251 to 315), 5.1 to 7.6 (3), 2.48 + 0.75, '3.48', '1,101 + 81']
  - ['hard-spread, 5,000 / 50,000', loop, 991 (910 to 1065), 5.9 to 6.9 (3), '0.31', '1.63', '84']
  - ['hostname-affinity, 5,000 / 50,000', stock, 56 (55 to 57), 5.7 to 6.2 (3), '28.03', '5.39', '1,411']
  - ['hostname-affinity, 5,000 / 50,000', offload, 90 (85 to 104), 5.6 to 18.3 (3), 6.14 + 2.24, '11.24', '1,086 + 88']
  - ['hostname-affinity, 5,000 / 50,000', loop, '1,021 (900 to 1092)', 6.3 to 7.7 (3), '0.30', '1.55', '103']
  - ['namespace-selector, 5,000 / 50,000', stock, 23 (20 to 25), 5.3 to 7.7 (3), '77.02', '5.85', '1,054']
  - ['namespace-selector, 5,000 / 50,000', offload, 319 (296 to 341), 5.7 to 7.0 (3), 2.32 + 0.70, '2.97', '1,266 + 76']
  - ['namespace-selector, 5,000 / 50,000', loop, 916 (883 to 942), 6.3 to 9.8 (3), '0.33', '1.76', '89']
  - ['node-affinity, 5,000 / 50,000', stock, 79 (69 to 87), 5.2 to 6.8 (3), '19.01', '4.89', '1,327']
  - ['node-affinity, 5,000 / 50,000', offload, 218 (185 to 247), 5.8 to 8.5 (3), 3.94 + 0.76, '4.00', '1,290 + 70']
  - ['node-affinity, 5,000 / 50,000', loop, 976 (845 to 1128), 5.6 to 8.4 (3), '0.34', '1.62', '84']
  - ['own-rules, 5,000 / 50,000', stock, 51 (50 to 52), 2.4 to 6.5 (3), '30.29', '6.09', '1,267']
  - ['own-rules, 5,000 / 50,000', offload, 268 (251 to 286), 6.2 to 7.3 (3), 2.75 + 0.85, '3.48', '1,157 + 74']
  - ['own-rules, 5,000 / 50,000', loop, 858 (803 to 944), 6.4 to 8.4 (3), '0.42', '1.79', '86']
  - ['plain, 5,000 / 50,000', stock, 86 (75 to 99), 5.5 to 7.2 (3), '16.25', '5.23', '910']
  - ['plain, 5,000 / 50,000', offload, 282 (265 to 293), 5.7 to 6.4 (3), 2.79 + 0.76, '3.25', '1,074 + 70']
  - ['plain, 5,000 / 50,000', loop, 863 (777 to 1007), 6.0 to 8.8 (3), '0.37', '1.85', '87']
  - ['preferred-affinity, 5,000 / 50,000', stock, 33 (30 to 35), 5.4 to 7.0 (3), '51.91', '5.34', '978']
  - ['preferred-affinity, 5,000 / 50,000', offload, 302 (257 to 336), 6.1 to 6.7 (3), 2.61 + 0.73, '3.00', '1,176 + 76']
  - ['preferred-affinity, 5,000 / 50,000', loop, 947 (858 to 1206), 5.7 to 8.8 (3), '0.33', '1.68', '89']
  - ['preferred-anti-affinity, 5,000 / 50,000', stock, 31 (29 to 34), 5.6 to 7.4 (3), '52.82', '8.21', '1,036']
  - ['preferred-anti-affinity, 5,000 / 50,000', offload, 288 (267 to 321), 5.5 to 7.5 (3), 2.59 + 0.82, '3.28', '1,228 + 85']
  - ['preferred-anti-affinity, 5,000 / 50,000', loop, '1,063 (998 to 1215)', 5.2 to 6.9 (3), '0.31', '1.50', '84']
  - ['soft-spread, 5,000 / 50,000', stock, 98 (95 to 101), 5.8 to 6.5 (3), '14.06', '4.93', '960']
  - ['soft-spread, 5,000 / 50,000', offload, 345 (331 to 359), 5.6 to 6.8 (3), 2.26 + 0.67, '2.71', '1,144 + 71']
  - ['soft-spread, 5,000 / 50,000', loop, 987 (797 to 1145), 5.8 to 8.6 (3), '0.32', '1.62', '89']
  - ['unique-labels, 5,000 / 50,000', stock, 43 (40 to 45), 6.4 to 7.1 (3), '38.31', '5.07', '1,047']
  - ['unique-labels, 5,000 / 50,000', offload, 265 (245 to 304), 5.3 to 8.5 (3), 2.75 + 0.84, '3.69', '1,251 + 100']
  - ['unique-labels, 5,000 / 50,000', loop, 990 (852 to 1187), 5.2 to 7.2 (3), '0.34', '1.60', '105']
  - ['zone-affinity, 5,000 / 50,000', stock, 29 (26 to 32), 5.5 to 7.6 (3), '57.34', '7.46', '1,306']
  - ['zone-affinity, 5,000 / 50,000', offload, 327 (291 to 363), 5.8 to 7.3 (3), 2.43 + 0.66, '2.85', '1,308 + 76']
  - ['zone-affinity, 5,000 / 50,000', loop, '1,017 (887 to 1373)', 5.0 to 9.7 (3), '0.31', '1.59', '91']
The own loop alone, on one core:
  method: hack/bench --micro. Timed from a pod's arrival to its Binding in memory, with every node judged and scored.
  columns: ['workload, nodes / running', pods a second, heap MiB]
  rows:
  - ['mixed, 5,000 / 150,000', '21,583', '88']
  - ['plain, 5,000 / 150,000', '22,106', '86']
  - ['hostname-affinity, 5,000 / 150,000', '41,177', '123']
  - ['anti-affinity, 5,000 / 150,000', '20,820', '89']
  - ['hard-spread, 5,000 / 150,000', '33,985', '87']
  - ['own-rules, 5,000 / 150,000', '9,568', '88']
  - ['fresh-selectors, 5,000 / 150,000', '10,654', '93']
  - ['unique-labels, 5,000 / 150,000', '20,657', '130']
  - ['node-affinity, 5,000 / 150,000', '18,859', '87']
  - ['soft-spread, 5,000 / 150,000', '24,457', '87']
  - ['preferred-affinity, 5,000 / 150,000', '19,693', '89']
  - ['preferred-anti-affinity, 5,000 / 150,000', '17,605', '89']
  - ['zone-affinity, 5,000 / 150,000', '22,836', '89']
  - ['namespace-selector, 5,000 / 150,000', '20,039', '88']
  - ['mixed, 50,000 / 1,500,000', '4,259', '811']
  - ['mixed, 100,000 / 3,000,000', '2,077', '1,611']
Planning a gang, on 5,000 nodes with 150,000 pods:
  method: hack/bench --micro. Timed through planning and reserving.
  columns: [members, mean ms, longest ms]
  rows:
  - ['8', '0.6', '0.8']
  - ['64', '2.0', '2.4']
  - ['1,000', '61.8', '88.2']
Packing GPUs, on 5,000 nodes:
  method: hack/bench --micro. The nodes are kept nearly full by pods of a hundred shapes.
  columns: [strategy, µs a pod]
  rows:
  - [MostAllocated, '84']
  - [LeastFragmented, '97']
One filter call, in process:
  method: hack/bench --micro. tests/bench/micro.cc times one choose filter call from the request's bytes to the reply's, with 500 of 5,000 nodes offered. Every call
    is for a new pod, and services keep changing, so building their selectors is counted. A reservation stands until the pod is seen bound, eight calls later, and
    the pod is deleted 500 calls after that. A call that misses the sample includes the search of the whole cluster. Where two sizes are compared, both clusters are
    in one process and take turns of 200 calls, so that the machine's drift falls on both alike. The heap is what malloc has handed out and not got back.
  columns: [workload, 'mean µs, 15,000 pods', 'mean µs, 150,000 pods', ratio, 'p99 µs, 150,000 pods', sample missed]
  rows:
  - [mixed, '99', '99', '1.00', '164', 0%]
  - [plain, '98', '96', '0.98', '158', 0%]
  - [hostname-affinity, '121', '124', '1.03', '256', 90%]
  - [anti-affinity, '100', '100', '1.00', '134', 0%]
  - [hard-spread, '82', '81', '0.99', '116', 0%]
  - [own-rules, '108', '106', '0.98', '159', 0%]
  - [fresh-selectors, '131', '133', '1.02', '182', 0%]
  - [unique-labels, '97', '97', '1.00', '138', 0%]
  - [node-affinity, '99', '99', '1.00', '132', 0%]
  - [soft-spread, '93', '92', '0.99', '128', 0%]
  - [preferred-affinity, '98', '98', '1.01', '128', 0%]
  - [preferred-anti-affinity, '101', '101', '1.00', '140', 0%]
  - [zone-affinity, '89', '88', '1.00', '137', 0%]
  - [namespace-selector, '104', '104', '1.00', '145', 0%]
Under stress, in process:
  method: hack/bench --micro.
  columns: [mixed workload, first, then, ratio]
  rows:
  - ['under 2,000 pod events a second: mean µs, then p99 µs', '100.6', '171.8', '1.71']
  - ['mean µs, then with 50,000 nodes and 1,500,000 pods', '98.6', '152.6', '1.55']
  - ['heap MiB, then with 50,000 nodes and 1,500,000 pods', '85.2', '792.2', '9.29']
  - ['heap MiB after 100,000 short-lived pods, then after 1,000,000', '19.1', '19.1', '1.00']
Preemption and devices:
  method: 'hack/bench --matrix. Pods a second over three drains. The API server limits both: a preemption takes four writes, and an allocation three. The loop evicted
    one pod for each that it placed, and stock 4 to 7% more.'
  columns: ['workload, nodes / running', stock, own loop, times stock, Binding limit, 'the loop''s CPU a pod, ms']
  rows:
  - ['preemption, 2,000 / 20,000', 33 (32 to 35), 253 (238 to 270), '7.6', 226 (204 to 254), '1.18']
  - ['devices, 1,000 / 10,000', 35 (33 to 36), 377 (370 to 387), '10.8', 513 (502 to 530), '0.79']
The wait of a plain pod:
  method: hack/bench --neighbours. On 1,000 nodes with 5,000 pods, it creates more important pods that are costly to plan. It then times 30 plain pods, one after
    another, from creation to Binding, and changes a node before each. A wait above 1 s fails the benchmark.
  columns: [mode, beside, nominated, 'median, ms', 'longest, ms']
  rows:
  - [offload, nothing, '0', '13', '22']
  - [offload, 'a pod with 1,000 terms that preempts', '1', '13', '96']
  - [offload, 'five with 1,000 terms that never fit', '0', '13', '804']
  - [standalone, nothing, '0', '12', '16']
  - [standalone, 'a pod with 1,000 terms that preempts', '1', '14', '64']
  - [standalone, 'five with 1,000 terms that never fit', '0', '12', '261']
  - [standalone, ten gangs that never fit, '0', '12', '89']
  - [standalone, a gang of 500 that preempts, '500', '29', '207']
Capacity questions:
  method: hack/bench --capacity. Whole commands, with the reading of the snapshot. The cluster has 30 pods to a node, with the rules of the mixed workload, and half
    of its CPU is requested. One spread service in five has lost a zone, which takes 2,400 moves to mend, and there is a large pending pod for every ten nodes. --shrink
    removes 2,375 of 5,000 nodes, against a bound of 2,421. --replace swaps a fifth of the nodes.
  columns: [command, 'CPU s, 500 nodes', 'CPU s, 5,000 nodes', ratio, peak MiB]
  rows:
  - ['`simulate --fail-each topology.kubernetes.io/zone`', '0.49', '7.5', '15.2', '204']
  - ['`simulate --fail-each rack`', '0.45', '7.1', '15.8', '170']
  - ['`simulate --grow topology.kubernetes.io/zone`', '0.18', '1.4', '7.5', '170']
  - ['`simulate --shrink topology.kubernetes.io/zone`', '2.04', '14.5', '7.1', '210']
  - ['`simulate --replace fifth=0`', '0.41', '3.9', '9.6', '170']
  - ['`rebalance`', '0.25', '2.9', '11.7', '170']
One large workload:
  method: hack/bench --growth. The nodes and the volumes grow with the pods. For rebalance, one Deployment runs on half of the nodes, so half of its pods move. For
    simulate -f, each pod of a new StatefulSet takes one of the free local volumes. Each figure is the least of five runs, and a ratio above 20 fails the benchmark.
  columns: [command, pods to a node, 'CPU s, 1,000 pods', 'CPU s, 10,000 pods', ratio]
  rows:
  - ['`rebalance`, spread by hostname', '1', '0.084', '1.01', '12.1']
  - ['`rebalance`, spread by hostname', '2', '0.074', '0.73', '9.9']
  - ['`rebalance`, spread by hostname', '10', '0.067', '0.47', '7.1']
  - ['`simulate -f`, local volumes', '1', '0.102', '1.60', '15.7']
  - ['`simulate -f`, local volumes', '2', '0.091', '1.17', '12.9']
  - ['`simulate -f`, local volumes', '10', '0.079', '0.95', '12.0']
Questions on awkward clusters:
  method: hack/bench --questions. The awkward clusters have 20 pods to a node. In tenants, each node's pods repel all others; in budgets, every four pods have a Service
    and a budget; in pending, no two pending pods are alike.
  columns: [shape and command, 'CPU s, 500 nodes', 'CPU s, 5,000 nodes', ratio]
  rows:
  - ['tenants: `audit -A`', '0.15', '1.52', '10.5']
  - ['tenants: `simulate --drain`', '0.16', '1.97', '11.9']
  - ['budgets: `simulate --drain`', '0.16', '1.17', '7.3']
  - ['pending: `explain -A`', '0.14', '2.06', '14.2']
Filter calls beside other requests:
  method: hack/bench --questions. During a long question, SIGTERM ends the server in 0.2 s.
  columns: [beside, filter calls, median ms, longest ms]
  rows:
  - ['the first `/explain`, which copies the index', '87', '0.4', '4.2']
  - ['`/explain` with 300 anti-affinity terms', '3,864', '0.4', '3.9']
  - ['`/audit`', '156', '0.5', '0.7']
  - ['`/simulate` of a zone''s drain', '392', '0.5', '2.1']
  - ['`/filter` with 20 MB of names', '56', '0.4', '1.0']
One pod's answer:
  method: hack/bench --questions. On 5,000 nodes with 150,000 pods, a third of them with a bound volume, once the cluster has been read.
  columns: [the pod, nodes that fit, 'CPU ms, first time', 'CPU ms, after that']
  rows:
  - [has no volume, '5,000', '4.1', '4.0']
  - [has a bound volume, '1,092', '43.6', '6.4']
  - [needs a new volume, '3,333', '5.8', '5.3']
  - [needs a free local volume, '5,000', '17.9', '16.0']
  - ['has a bound volume, and fits nowhere', '0', '20.4', '17.5']
One pod among pools:
  method: hack/bench --components. On 5,000 full nodes with 50,000 pods, once they have been read. There are 25 pools of each autoscaler, with two sizes in three
    zones and room for 15 more nodes, and five DaemonSets.
  columns: [the pod, outcome, 'CPU ms, the worst']
  rows:
  - [needs a new node, fits after scale-up, '12']
  - [is spread over zones, fits after scale-up, '13']
  - [is larger than every node, not judged, '17']
  - [asks for a label that no pool sets, fits nowhere, '19']
A release that needs new nodes:
  method: hack/bench --components. On the same cluster.
  columns: [its pods go, new nodes, CPU s]
  rows:
  - [one to a node, '500', '0.7']
  - ['seven to a node, spread over zones', '501', '1.3']
One pod among Events:
  method: hack/bench --components. A live API server takes about 0.2 s to search a namespace's 10,000 Events, once for each object whose Events are shown.
  columns: [Events in the snapshot, CPU s]
  rows:
  - ['0', '0.47']
  - ['100,000', '0.73']
Reading a large snapshot:
  method: 'Measured once, on 5,000 nodes with 150,000 pods of the mixed workload: 82 MB of JSON, read in 158 MiB of memory.'
  columns: [Step, CPU seconds, Method]
  rows:
  - [Reading the file, '1.17', '`explain --snapshot` for a pod that is not there; user and system time, median of 3']
  - ['Deciding, for a pod that fits 4,752 nodes', '0.008', 'The CPU time of `serve --snapshot` over 20 runs of `explain --server`, divided by 20']
  - ['Deciding and finding fixes, for a pod that fits none', '0.022', The same]
Shadow mode:
  method: hack/bench --shadow --workload all. One drain of each, with shadow mode as a further process. Violations are the reference's count of the scheduler's own faults, one for each gang.
  columns: ['workload, nodes / running', beside, pods, pods/s, decisions, judged, disagreed, violations, skipped, 'last judged after, s', 'CPU a pod, ms', peak MiB]
  rows:
  - ['mixed, 1,000 / 10,000', stock, '512', '83', '512', 100.0%, '0', '0', '0', '3.5', '0.75', '43']
  - ['plain, 1,000 / 10,000', stock, '512', '239', '512', 100.0%, '0', '0', '0', '3.5', '0.46', '43']
  - ['hostname-affinity, 1,000 / 10,000', stock, '512', '182', '512', 100.0%, '0', '0', '0', '3.5', '0.47', '46']
  - ['anti-affinity, 1,000 / 10,000', stock, '512', '76', '512', 100.0%, '0', '0', '0', '3.5', '0.74', '43']
  - ['hard-spread, 1,000 / 10,000', stock, '512', '161', '512', 100.0%, '0', '0', '0', '3.5', '0.54', '43']
  - ['own-rules, 1,000 / 10,000', stock, '512', '168', '512', 99.2%, '59', '77', '0', '3.5', '0.77', '44']
  - ['fresh-selectors, 1,000 / 10,000', stock, '512', '82', '512', 100.0%, '0', '0', '0', '3.5', '0.84', '44']
  - ['unique-labels, 1,000 / 10,000', stock, '512', '88', '512', 100.0%, '0', '0', '0', '3.5', '0.76', '46']
  - ['node-affinity, 1,000 / 10,000', stock, '512', '130', '512', 100.0%, '0', '0', '0', '3.5', '0.61', '43']
  - ['soft-spread, 1,000 / 10,000', stock, '512', '171', '512', 100.0%, '0', '0', '0', '3.5', '0.58', '43']
  - ['preferred-affinity, 1,000 / 10,000', stock, '512', '96', '512', 100.0%, '0', '0', '0', '3.5', '0.62', '43']
  - ['preferred-anti-affinity, 1,000 / 10,000', stock, '512', '90', '512', 100.0%, '0', '0', '0', '3.5', '0.66', '43']
  - ['zone-affinity, 1,000 / 10,000', stock, '512', '83', '512', 100.0%, '0', '0', '0', '3.5', '0.62', '43']
  - ['namespace-selector, 1,000 / 10,000', stock, '512', '70', '512', 100.0%, '0', '0', '0', '3.5', '0.70', '43']
  - ['gangs-8, 1,000 / 10,000', stock, '512', '109', '512', 100.0%, '435', '64', '0', '3.5', '1.12', '48']
  - ['gangs-64, 1,000 / 10,000', stock, '512', '113', '512', 100.0%, '16', '8', '0', '3.5', '0.92', '44']
  - ['gangs-1000, 1,000 / 10,000', stock, '1,000', '121', '1,000', 100.0%, '2', '1', '0', '3.5', '0.65', '43']
  - ['preemption, 1,000 / 10,000', stock, '512', '32', '1,051', 100.0%, '0', '1', '0', '3.1', '4.58', '44']
  - ['devices, 1,000 / 10,000', stock, '512', '29', '512', 100.0%, '0', '0', '0', '3.5', '1.26', '51']
  - ['own-rules, 1,000 / 10,000', offload, '512', '359', '512', 100.0%, '0', '0', '0', '3.5', '0.41', '43']
  - ['gangs-8, 1,000 / 10,000', loop, '512', '1,410', '512', 100.0%, '0', '0', '0', '3.5', '0.32', '46']
  - ['gangs-64, 1,000 / 10,000', loop, '512', '1,681', '512', 100.0%, '0', '0', '0', '3.5', '0.32', '43']
  - ['gangs-1000, 1,000 / 10,000', loop, '1,000', '1,243', '1,000', 100.0%, '0', '0', '0', '3.0', '0.27', '43']
  - ['mixed, 5,000 / 50,000', loop, '20,000', '814', '20,000', 100.0%, '0', '0', '0', '3.1', '0.66', '97']
