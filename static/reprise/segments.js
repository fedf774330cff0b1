// The segment builder. It edits the JSON in the form's "rules" box, which the server checks.
document.addEventListener("alpine:init", () => {
  const given = (id) => JSON.parse(document.getElementById(id).textContent);
  const kinds = given("kinds");
  const NO_KIND = { operators: {}, options: [] };
  const sections = new Map();
  for (const [key, kind] of Object.entries(kinds)) {
    sections.set(kind.section, [...(sections.get(kind.section) ?? []), [key, kind]]);
  }

  let made = 0;
  const blank = () => ({ kind: "", operator: "", subject: "", value: "", values: [], days: 30 });
  // With what only the page needs: a key, and what the server said of the item in this place.
  const editable = (item, problems = {}, place = "") => {
    const own = { id: `condition-${made++}`, problem: problems[place] };
    if (!item.match) return { ...blank(), ...item, ...own };
    const within = place && `${place}.`;
    const conditions = item.conditions.map((one, n) => editable(one, problems, within + n));
    return { match: item.match, conditions, ...own };
  };
  const posted = (root) =>
    JSON.stringify(root, (key, value) => (["id", "problem"].includes(key) ? undefined : value));

  Alpine.data("segmentBuilder", () => ({
    sections: [...sections],
    root: { match: "all", conditions: [] },
    box: null,
    read: null,

    init() {
      this.box = this.$el.elements.rules;
      this.load(given("problems"));
      // An untouched box stays as the server wrote it, which is how the server knows that it is.
      this.$watch("root", () => {
        if (posted(this.root) === this.read) return;
        this.box.value = this.read = posted(this.root);
        this.announce();
      });
    },
    // Back and a new sign-in both put what was typed into the box.
    load(problems) {
      const root = editable(JSON.parse(this.box.value), problems);
      if (posted(root) === this.read) return;
      [this.root, this.read] = [root, posted(root)];
      this.announce();
    },
    announce() {
      this.box.form.dispatchEvent(new Event("rules-changed"));
    },

    kind: (row) => kinds[row.kind] ?? NO_KIND,
    operator(row) {
      return this.kind(row).operators[row.operator] ?? { inputs: [] };
    },
    takes(row, input) {
      return this.operator(row).inputs.includes(input);
    },
    isOption(row, key) {
      return this.kind(row).options.some(([one]) => one === key);
    },
    labelOf(row, key) {
      return this.kind(row).options.find(([one]) => one === key)?.[1] ?? "(deleted)";
    },
    prompt(row) {
      if (!this.kind(row).options.length) return "There are none yet";
      return row.values.length ? "Add…" : "Choose…";
    },

    setKind(row, kind) {
      Object.assign(row, blank(), { kind, operator: Object.keys(kinds[kind].operators)[0] });
    },
    pick(row, select) {
      if (select.value) row.values.push(select.value);
      select.value = "";
    },
    // A second click finds the empty line that the first one made.
    add(group) {
      const isEmpty = (row) => row.kind === "";
      if (!group.conditions.some(isEmpty)) group.conditions.push(editable(blank()));
      const { id } = group.conditions.find(isEmpty);
      this.$nextTick(() => document.querySelector(`#${id} select`)?.focus());
    },
    addGroup() {
      const isEmpty = (item) => item.conditions?.every((row) => !row.kind);
      const match = this.root.match === "all" ? "any" : "all";
      const { conditions } = this.root;
      if (!conditions.some(isEmpty)) conditions.push(editable({ match, conditions: [] }));
      this.add(conditions.find(isEmpty));
    },
    remove(group, item, click) {
      if (click.detail > 1) return; // The next line has moved under a double click.
      this.$refs.add.focus({ preventScroll: true });
      group.conditions = group.conditions.filter((one) => one.id !== item.id);
    },
  }));
});
