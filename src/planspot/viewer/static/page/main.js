// The entry module of the result page.

import { addCard } from "planspot/page/card.js";
import { addLegend } from "planspot/page/legend.js";
import { state, updateState } from "planspot/page/model.js";
import { addPanels } from "planspot/page/panels.js";
import { addPlan, plan, showSelection, showView } from "planspot/page/plan.js";
import { addSymbolList } from "planspot/page/symbol_list.js";
import { onThemeChange } from "planspot/theme.js";

addPanels({ showSelection, showView });
addSymbolList(showSelection); // Its key handler must precede that of the plan, which pans on the same keys.
addLegend();
addCard();
addPlan();
addEventListener("keydown", (event) => event.key === "Escape" && updateState({ selection: {} }));
onThemeChange(() => updateState({ themeRevision: state.themeRevision + 1 }));
window.planspot = { plan };
