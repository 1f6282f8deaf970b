CREATE TABLE meld_audit (
    number bigint NOT NULL,
    body text NOT NULL,
    hash text NOT NULL
);
CREATE TABLE meld_documents (
    shelf text NOT NULL,
    key text NOT NULL,
    body text NOT NULL,
    "position" bigint NOT NULL
);
ALTER TABLE meld_documents ALTER COLUMN "position" ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME meld_documents_position_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE meld_seal (
    version bigint NOT NULL
);
CREATE TABLE meld_usage (
    key text NOT NULL,
    "time" bigint NOT NULL,
    before text NOT NULL,
    after text NOT NULL,
    agent bytea NOT NULL,
    counter bytea NOT NULL
);
INSERT INTO meld_audit VALUES (1, '{"number":1,"time":"2026-12-30T05:10:15.710Z","event":"rules","rules":"b05659cd330ba311a1f7924b072d65d3"}', '399e6fdeff0042f65514f9f33a633ba2477b97d2f081332a38add3c488a6a048');
INSERT INTO meld_audit VALUES (2, '{"number":2,"time":"2026-12-30T05:10:16.720Z","event":"call","agent":"bot","outcome":"hold","request":{"agent":"bot","action":"act","args":[1]},"verdict":{"decision":"PERMITTED","reason":"uncontested","norms":["rules.meld:1"],"checks":["limitBudget","requireApproval"]},"findings":[{"cause":"requireApproval","message":"a person must approve this","rule":"rules.meld:2"}],"approval":"2","rules":"b05659cd330ba311a1f7924b072d65d3"}', '759f225c41ca079ab729a2086cd5fb1370f6ee4c973fd14349cb494d7abd027b');
INSERT INTO meld_audit VALUES (3, '{"number":3,"time":"2026-12-30T05:10:16.753Z","event":"call","agent":"bot","outcome":"hold","request":{"agent":"bot","action":"act","args":[2]},"verdict":{"decision":"PERMITTED","reason":"uncontested","norms":["rules.meld:1"],"checks":["limitBudget","requireApproval"]},"findings":[{"cause":"requireApproval","message":"a person must approve this","rule":"rules.meld:2"}],"approval":"3","rules":"b05659cd330ba311a1f7924b072d65d3"}', '94b73e7713ba308abb903202ce9026e3e6de2419b8ba680f6881da9141d9b029');
INSERT INTO meld_audit VALUES (4, '{"number":4,"time":"2026-12-30T05:10:16.785Z","event":"call","agent":"bot","outcome":"hold","request":{"agent":"bot","action":"act","args":[3]},"verdict":{"decision":"PERMITTED","reason":"uncontested","norms":["rules.meld:1"],"checks":["limitBudget","requireApproval"]},"findings":[{"cause":"requireApproval","message":"a person must approve this","rule":"rules.meld:2"}],"approval":"4","rules":"b05659cd330ba311a1f7924b072d65d3"}', 'ab355ac196104ae4bbcf602defe50629603db3b0170c6b54c243f02eeaf920a9');
INSERT INTO meld_audit VALUES (5, '{"number":5,"time":"2026-12-30T05:10:16.818Z","event":"call","agent":"bot","outcome":"hold","request":{"agent":"bot","action":"act","args":[4]},"verdict":{"decision":"PERMITTED","reason":"uncontested","norms":["rules.meld:1"],"checks":["limitBudget","requireApproval"]},"findings":[{"cause":"requireApproval","message":"a person must approve this","rule":"rules.meld:2"}],"approval":"5","rules":"b05659cd330ba311a1f7924b072d65d3"}', '351cf8c7ecadb76ed4ea058b807fa044235c5d026f1aafc2e4595e8b8fab0bd9');
INSERT INTO meld_audit VALUES (6, '{"number":6,"time":"2026-12-30T05:10:16.850Z","event":"approved","agent":"bot","approval":"2","by":"kim","rules":"b05659cd330ba311a1f7924b072d65d3"}', '21457687fbb4359ba278817ee0cbcfacee96acf3a0173a6f8db8a06ea1d761e2');
INSERT INTO meld_audit VALUES (7, '{"number":7,"time":"2026-12-30T05:10:16.878Z","event":"approved","agent":"bot","approval":"5","by":"kim","rules":"b05659cd330ba311a1f7924b072d65d3"}', 'ad1c148040586501bab0387a2d41b3f329209fa6b83a301db67d988304cfd528');
INSERT INTO meld_audit VALUES (8, '{"number":8,"time":"2026-12-30T05:10:16.908Z","event":"denied","agent":"bot","approval":"3","by":"kim","rules":"b05659cd330ba311a1f7924b072d65d3"}', '98d12f802443e490abc2de3402ed7317f281e262ec950ff4f92755fb2c896fd3');
INSERT INTO meld_audit VALUES (9, '{"number":9,"time":"2026-12-30T05:10:16.940Z","event":"call","agent":"bot","outcome":"allow","request":{"agent":"bot","action":"act","args":[4]},"verdict":{"decision":"PERMITTED","reason":"uncontested","norms":["rules.meld:1"],"checks":["limitBudget","requireApproval"]},"approval":"5","rules":"b05659cd330ba311a1f7924b072d65d3"}', '1fce587dbe6c2ab193321bf1ad4f022f1b41780f2b3a1b4c14d9b07f5a87b55d');
INSERT INTO meld_audit VALUES (10, '{"number":10,"time":"2026-12-30T05:10:16.983Z","event":"call","agent":"eager","outcome":"allow","request":{"agent":"eager","action":"act","args":[1]},"verdict":{"decision":"PERMITTED","reason":"uncontested","norms":["rules.meld:1"],"checks":["limitBudget","limitRate"]},"rules":"b05659cd330ba311a1f7924b072d65d3"}', 'ffc5455ace81350b06159ca87bbf93590edf2d45d9f6d70962c3f0d6c01405e0');
INSERT INTO meld_audit VALUES (11, '{"number":11,"time":"2026-12-30T05:10:17.023Z","event":"call","agent":"eager","outcome":"allow","request":{"agent":"eager","action":"act","args":[1]},"verdict":{"decision":"PERMITTED","reason":"uncontested","norms":["rules.meld:1"],"checks":["limitBudget","limitRate"]},"rules":"b05659cd330ba311a1f7924b072d65d3"}', '116b8087fc5ab7aaba275d8f7c011fe39314ef93f01cf7c844c40edd6767fe5c');
INSERT INTO meld_audit VALUES (12, '{"number":12,"time":"2026-12-30T05:10:17.063Z","event":"call","agent":"spender","outcome":"allow","request":{"agent":"spender","action":"act","args":[9.5]},"verdict":{"decision":"PERMITTED","reason":"uncontested","norms":["rules.meld:1"],"checks":["limitBudget"]},"rules":"b05659cd330ba311a1f7924b072d65d3"}', '032be1c914060b8657d0d0c82a6c3d53d2d7b1cb64bb6ca608f9e5f349aa8871');
INSERT INTO meld_audit VALUES (13, '{"number":13,"time":"2026-12-30T05:10:17.098Z","event":"call","agent":"spender","outcome":"deny","request":{"agent":"spender","action":"act","args":[1]},"verdict":{"decision":"PERMITTED","reason":"uncontested","norms":["rules.meld:1"],"checks":["limitBudget"]},"findings":[{"cause":"limitBudget","message":"the call would pass the budget of 10, with 9.5 spent","rule":"rules.meld:4","help":"waiting will not help; tell the user"},{"cause":"paused","message":"`spender` is paused, since its budget is spent","rule":"rules.meld:4","help":"stop, and ask the user for `meldc budget reset`"}],"rules":"b05659cd330ba311a1f7924b072d65d3"}', 'bb533735db005d4b105d650c7fcaa6afcd2dbe8c5238354e710590d7f6e1f3ef');
INSERT INTO meld_audit VALUES (14, '{"number":14,"time":"2026-12-30T05:10:17.136Z","event":"call","agent":"nul\u0000é","outcome":"allow","request":{"agent":"nul\u0000é","action":"act","args":[1]},"verdict":{"decision":"PERMITTED","reason":"uncontested","norms":["rules.meld:1"],"checks":["limitBudget"]},"rules":"b05659cd330ba311a1f7924b072d65d3"}', '2e5a96c5c764e3a0ba10ff2faf8c10d1142e3c516d5f40edd1c86478bae329d5');
INSERT INTO meld_documents OVERRIDING SYSTEM VALUE VALUES ('held', 'd5b830cae70fbb7cff74c7befb06a954481fc164bf3e1fb755c1f4ce4fde9521', '"2"', 3);
INSERT INTO meld_documents OVERRIDING SYSTEM VALUE VALUES ('held', 'c5aea89784b181c0efeacddafece9ff8608c4e425069cf413c074a1f2dac239a', '"3"', 6);
INSERT INTO meld_documents OVERRIDING SYSTEM VALUE VALUES ('approvals', 'ef2d127de37b942baad06145e54b0c619a1f22327b2ebbcfbec78f5564afe39d', '{"id":"5","state":"used","agent":"bot","action":"act","request":{"agent":"bot","action":"act","args":[4]},"effects":[],"findings":[{"cause":"requireApproval","message":"a person must approve this","rule":"rules.meld:2"}],"norms":[{"rule":"rules.meld:1","source":"(permittedToDo-WRT Work * act)"},{"rule":"rules.meld:2","source":"(requireApproval bot act)"},{"rule":"rules.meld:4","source":"(limitBudget * (act ?cost) :max 10 :cost ?cost)"}],"rules":"b05659cd330ba311a1f7924b072d65d3","held":"2026-12-30T05:10:16.818Z","expires":"2026-12-31T05:10:16.878Z","seconds":86400,"by":"kim","because":null}', 11);
INSERT INTO meld_documents OVERRIDING SYSTEM VALUE VALUES ('approvals', '4b227777d4dd1fc61c6f884f48641d02b4d121d3fd328cb08b5531fcacdabf8a', '{"id":"4","state":"pending","agent":"bot","action":"act","request":{"agent":"bot","action":"act","args":[3]},"effects":[],"findings":[{"cause":"requireApproval","message":"a person must approve this","rule":"rules.meld:2"}],"norms":[{"rule":"rules.meld:1","source":"(permittedToDo-WRT Work * act)"},{"rule":"rules.meld:2","source":"(requireApproval bot act)"},{"rule":"rules.meld:4","source":"(limitBudget * (act ?cost) :max 10 :cost ?cost)"}],"rules":"b05659cd330ba311a1f7924b072d65d3","held":"2026-12-30T05:10:16.785Z","expires":"2026-12-31T05:10:16.785Z","seconds":86400,"by":null,"because":null}', 8);
INSERT INTO meld_documents OVERRIDING SYSTEM VALUE VALUES ('held', 'd379f0b310ab59a7701fd41169c8e59afee3d60a36b675fb4cef9cc496e4ed29', '"4"', 9);
INSERT INTO meld_documents OVERRIDING SYSTEM VALUE VALUES ('approvals', 'd4735e3a265e16eee03f59718b9b5d03019c07d8b6c51f90da3a666eec13ab35', '{"id":"2","state":"approved","agent":"bot","action":"act","request":{"agent":"bot","action":"act","args":[1]},"effects":[],"findings":[{"cause":"requireApproval","message":"a person must approve this","rule":"rules.meld:2"}],"norms":[{"rule":"rules.meld:1","source":"(permittedToDo-WRT Work * act)"},{"rule":"rules.meld:2","source":"(requireApproval bot act)"},{"rule":"rules.meld:4","source":"(limitBudget * (act ?cost) :max 10 :cost ?cost)"}],"rules":"b05659cd330ba311a1f7924b072d65d3","held":"2026-12-30T05:10:16.720Z","expires":"2026-12-31T05:10:16.850Z","seconds":86400,"by":"kim","because":null}', 2);
INSERT INTO meld_documents OVERRIDING SYSTEM VALUE VALUES ('approvals', '4e07408562bedb8b60ce05c1decfe3ad16b72230967de01f640b7e4729b49fce', '{"id":"3","state":"denied","agent":"bot","action":"act","request":{"agent":"bot","action":"act","args":[2]},"effects":[],"findings":[{"cause":"requireApproval","message":"a person must approve this","rule":"rules.meld:2"}],"norms":[{"rule":"rules.meld:1","source":"(permittedToDo-WRT Work * act)"},{"rule":"rules.meld:2","source":"(requireApproval bot act)"},{"rule":"rules.meld:4","source":"(limitBudget * (act ?cost) :max 10 :cost ?cost)"}],"rules":"b05659cd330ba311a1f7924b072d65d3","held":"2026-12-30T05:10:16.753Z","expires":"2026-12-31T05:10:16.908Z","seconds":86400,"by":"kim","because":null}', 5);
INSERT INTO meld_documents OVERRIDING SYSTEM VALUE VALUES ('pauses', '8b971817e6fb39a45dc37894b97017bf62fc0d8c3d024e66a501a39e478b75e9', '{"agent":"spender","since":"2026-12-30T05:10:17.098Z","rule":"rules.meld:4"}', 25);
INSERT INTO meld_documents OVERRIDING SYSTEM VALUE VALUES ('head', 'e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855', '{"head":{"number":14,"hash":"2e5a96c5c764e3a0ba10ff2faf8c10d1142e3c516d5f40edd1c86478bae329d5"},"rules":"b05659cd330ba311a1f7924b072d65d3","is_shadow":false}', 1);
INSERT INTO meld_seal VALUES (1);
INSERT INTO meld_usage VALUES ('ef30f624088ee06bd93083ecdf6d37bda676416caf951a3676d1c950a9069b69', 0, '0', '4', '\x626f74', '\x6c696d6974427564676574202a2028616374203f3029203a636f7374203f30');
INSERT INTO meld_usage VALUES ('84044623de7cb152814737078537d74d7e5b9e3e25079e7ac62245e6b06ff7bd', 1798607416983, '0', '1', '\x6561676572', '\x6c696d69745261746520656167657220616374203a7065722033363030');
INSERT INTO meld_usage VALUES ('d6214665a8c50d3a760d59119b53861f2464899974e04d860c0c72ef1271e119', 0, '0', '2', '\x6561676572', '\x6c696d6974427564676574202a2028616374203f3029203a636f7374203f30');
INSERT INTO meld_usage VALUES ('84044623de7cb152814737078537d74d7e5b9e3e25079e7ac62245e6b06ff7bd', 1798607417023, '1', '2', '\x6561676572', '\x6c696d69745261746520656167657220616374203a7065722033363030');
INSERT INTO meld_usage VALUES ('b1f19d053d8efe4a89c9050865e7b05598fa1c6f25cebb072cff728ca0ffad9a', 0, '0', '9.5', '\x7370656e646572', '\x6c696d6974427564676574202a2028616374203f3029203a636f7374203f30');
INSERT INTO meld_usage VALUES ('8a6168ed7bbb1ce6916d73e28eaf980e2d0c5e0b15b721bac402c4b68d9e7d62', 0, '0', '1', '\x6e756c00c3a9', '\x6c696d6974427564676574202a2028616374203f3029203a636f7374203f30');
SELECT pg_catalog.setval('meld_documents_position_seq', 27, true);
ALTER TABLE ONLY meld_audit
    ADD CONSTRAINT meld_audit_pkey PRIMARY KEY (number);
ALTER TABLE ONLY meld_documents
    ADD CONSTRAINT meld_documents_pkey PRIMARY KEY (shelf, key);
ALTER TABLE ONLY meld_usage
    ADD CONSTRAINT meld_usage_pkey PRIMARY KEY (key, "time");
CREATE INDEX meld_documents_shelf_position_idx ON meld_documents USING btree (shelf, "position");
