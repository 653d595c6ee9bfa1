// The page as it is shown, as HTML that needs no style sheet: shadow roots and frames in place, and what is hidden
// marked inline. Which hidden parts a click would reveal is for the extractor to judge.
// Runs in an isolated world, which the page's scripts cannot alter. Returns null if the page is too large.
(maxChars) => {
  const VOID = new Set("area base br col embed hr img input link meta param source track wbr".split(" "));
  const LEFT_OUT = new Set(["style", "noscript", "template", "noembed", "noframes"]);
  const RENAMED = { xmp: "pre", plaintext: "pre", frameset: "body" };
  const UNSTYLED = new Set(["head", "svg", "math", "mjx-container", "select"]);
  const HIDING_CLASS = /^(?:hidden|d-none|is-hidden|hide|u-hidden|ng-hide|display-none)$/;
  const MAX_SCRIPT_CHARS = 5000;
  const CLEAR = "rgba(0, 0, 0, 0)";
  const TOO_LARGE = Symbol();

  // A form's fields shadow its properties: <input name="attributes">.
  const getter = (type, name) => Function.call.bind(Object.getOwnPropertyDescriptor(type.prototype, name).get);
  const [firstChild, nextSibling, nodeType] = ["firstChild", "nextSibling", "nodeType"].map((n) => getter(Node, n));
  const [tagOf, attributesOf, shadowOf] = ["localName", "attributes", "shadowRoot"].map((n) => getter(Element, n));
  const method = (name) => Function.call.bind(Element.prototype[name]);
  const [boxOf, hasAttributes, selectAll] = ["getBoundingClientRect", "hasAttributes", "querySelectorAll"].map(method);

  const ENTITIES = { "&": "&amp;", "<": "&lt;", '"': "&quot;" };
  const escaped = (text) => (/[&<"]/.test(text) ? text.replace(/[&<"]/g, (mark) => ENTITIES[mark]) : text);
  const parts = [];
  let chars = 0;
  const write = (text) => {
    if ((chars += text.length) > maxChars) throw TOO_LARGE;
    parts.push(text);
  };

  const childrenOf = (node) => {
    const assigned = tagOf(node) === "slot" ? (node.assignedNodes?.() ?? []) : [];
    if (assigned.length) return assigned;
    const children = [];
    for (let child = firstChild(shadowOf(node) ?? node); child; child = nextSibling(child)) children.push(child);
    return children;
  };

  const isMoving = (style) =>
    style.animationName !== "none" || style.transitionDuration !== "0s" || style.transform !== "none";

  // Reading a computed property is most of the cost, so each is read once, and only where it has an effect.
  const hiding = (element, style) => {
    const { display, position } = style;
    const isBox = display !== "inline" && display !== "contents";
    if (display === "none" || (isBox && style.contentVisibility === "hidden")) return "display:none";
    if (style.opacity < 0.05) return isMoving(style) ? "opacity:0;transition:opacity" : "opacity:0";
    const isClipped = position !== "static" && /^rect\((?:[01]px[, ]*){4}\)/.test(style.clip);
    if (isClipped || /^inset\((?:50|100)%\)/.test(style.clipPath)) return "clip:rect(0,0,0,0)";
    if (isBox && parseFloat(style.textIndent) <= -999) return "text-indent:-9999px";
    const sides = position === "static" ? ["marginLeft"] : ["left", "top", "marginLeft"];
    if (sides.some((side) => parseFloat(style[side]) <= -999)) {
      const box = boxOf(element);
      if (box.right + scrollX < -500 || box.bottom + scrollY < -500) return "position:absolute;left:-9999px";
    }
    // A box may also be flat only because its images were not loaded, but then its text has no height either.
    if (isBox && style.overflowY === "hidden" && boxOf(element).height <= 1 && element.scrollHeight > 1) {
      if (style.maxHeight === "none") return "overflow:hidden;height:0";
      return `overflow:hidden;max-height:0${isMoving(style) ? ";transition:max-height" : ""}`;
    }
    return "";
  };

  // Size and colour are inherited, and a child can undo them, so they are judged for each piece of text.
  const inkIsUnseen = (element, layer) => {
    const { fontSize, color } = layer.style;
    if (parseFloat(fontSize) <= 1) return true;
    const blendsIn = color === layer.behind || /^rgba\(.*, 0\)$/.test(color);
    return blendsIn && isPlainBackdrop(layer) && !mayBeBacked(element);
  };

  // Whether one known colour is all that lies behind. Positioned text may lie over anything.
  const isPlainBackdrop = ({ style, behind, above }) => {
    if (!style) return behind !== null;
    if (style.backgroundImage !== "none") return false;
    const color = style.backgroundColor;
    if (color.startsWith("rgb(")) return style.backgroundClip !== "text";
    return color === CLEAR && style.position === "static" && style.zIndex === "auto" && isPlainBackdrop(above);
  };

  const layerOver = (above, style, visible) => {
    const color = style.backgroundColor;
    return { above, style, visible, behind: color === CLEAR ? above.behind : color };
  };

  const isCovering = (node) => {
    if (nodeType(node) !== Node.ELEMENT_NODE) return false;
    return ["img", "picture", "video", "canvas"].includes(tagOf(node)) || getComputedStyle(node).position === "absolute";
  };

  // White text on what seems white often lies on a picture or layer beside it, or on a pseudo-element.
  const mayBeBacked = (element) => {
    const { textShadow, webkitTextStrokeWidth, mixBlendMode } = getComputedStyle(element);
    if (textShadow !== "none" || webkitTextStrokeWidth !== "0px" || mixBlendMode !== "normal") return true;
    for (let box = element, steps = 0; box && box !== document.body && steps < 4; box = box.parentElement, steps++) {
      if (["::before", "::after"].some((pseudo) => getComputedStyle(box, pseudo).position === "absolute")) return true;
      if (getComputedStyle(box).display === "grid" && childrenOf(box).slice(0, 5).some(isCovering)) return true;
      if (childrenOf(box).slice(0, 20).some((n) => isCovering(n) && getComputedStyle(n).position === "absolute")) return true;
    }
    return false;
  };

  const writeStartTag = (element, tag, style, hidden) => {
    if (!hidden && !hasAttributes(element)) return write(`<${tag}>`);
    let text = `<${tag}`;
    for (let { name, value } of attributesOf(element)) {
      if (style && (name === "style" || (name === "hidden" && !hidden))) continue;
      if (style && name === "class" && !hidden) {
        value = value.split(/\s+/).filter((each) => !HIDING_CLASS.test(each)).join(" ");
      }
      // A frame's links have a base of their own.
      const isLink = (name === "href" && tag === "a") || (name === "src" && tag === "img");
      if (isLink && element.ownerDocument !== document) value = String(element[name]);
      if (value.length > 2000 && value.startsWith("data:")) value = "data:,";
      text += ` ${name}="${escaped(value)}"`;
    }
    if (style && (hidden || element.style?.length)) {
      const kept = ["font-weight", "font-style", "text-align", "text-decoration", "white-space", "font-family"]
        .map((name) => [name, element.style?.getPropertyValue?.(name)])
        .filter(([, value]) => value)
        .map((pair) => pair.join(":"));
      if (hidden) kept.push(hidden);
      if (kept.length) text += ` style="${escaped(kept.join(";"))}"`;
    }
    write(`${text}>`);
  };

  // `above` is the parent's layer, or null where styles no longer matter: inside what is hidden or foreign.
  const writeElement = (element, above) => {
    const name = tagOf(element);
    if (LEFT_OUT.has(name) || (name === "meta" && /^refresh$/i.test(element.httpEquiv))) return;
    if (name === "script") {
      const isData = /json|^math\//i.test(element.type ?? "");
      const text = isData || element.textContent.length <= MAX_SCRIPT_CHARS ? element.textContent : "";
      writeStartTag(element, name, null, "");
      return write(`${text.replace(/<(?=\/script|!--)/gi, "\\u003c")}</script>`);
    }
    const style = above && name !== "head" ? getComputedStyle(element) : null;
    const isRoot = name === "html" || name === "body";
    let hidden = style && !isRoot ? hiding(element, style) : "";
    const isVisible = style?.visibility === "visible";
    if (style && !isRoot && !hidden && !isVisible && above.visible) {
      const shown = [...selectAll(element, "*")].some((inner) => getComputedStyle(inner).visibility === "visible");
      if (!shown) hidden = "visibility:hidden";
    }
    const isStyled = style && !hidden && !UNSTYLED.has(name);
    const layer = isStyled ? layerOver(above, style, isRoot ? isVisible : above.visible) : null;
    if (name === "iframe" || name === "frame") {
      const body = element.contentDocument?.body;
      if (!body || !layer || Math.min(element.offsetWidth, element.offsetHeight) < 10) return;
      write("<div>");
      writeChildren(body, layerOver(layer, getComputedStyle(body), layer.visible), isVisible);
      return write("</div>");
    }
    if (name === "slot" && !hidden) return writeChildren(element, layer, isVisible);
    const tag = RENAMED[name] ?? name;
    // Markdown knows only tags, and a custom element's tag does not say that it stands on a line of its own.
    const isBlock = style && name.includes("-") && /^(?:block|flex|grid)$/.test(style.display) && !UNSTYLED.has(name);
    writeStartTag(element, tag, style, hidden);
    if (VOID.has(tag)) return;
    if (isBlock) write("<div>");
    if (tag === "pre") write("\n"); // the parser drops one
    writeChildren(element, layer, isVisible);
    write(isBlock ? `</div></${tag}>` : `</${tag}>`);
  };

  const writeChildren = (element, layer, isVisible) => {
    let unseen;
    for (const child of childrenOf(element)) {
      const type = nodeType(child);
      if (type === Node.ELEMENT_NODE) writeElement(child, layer);
      if (type !== Node.TEXT_NODE && type !== Node.CDATA_SECTION_NODE) continue;
      const text = child.data;
      if (layer && text.trim() && (unseen ??= (layer.visible && !isVisible) || inkIsUnseen(element, layer))) continue;
      write(escaped(text));
    }
  };

  // What is fading in counts as shown.
  for (const animation of document.getAnimations()) {
    try {
      animation.finish();
    } catch {} // one that never ends
  }
  try {
    write("<!doctype html>");
    const root = document.documentElement;
    const isDark = root && getComputedStyle(root).colorScheme.includes("dark");
    if (root) writeElement(root, { visible: true, behind: isDark ? null : "rgb(255, 255, 255)" });
  } catch (error) {
    if (error === TOO_LARGE || error instanceof RangeError) return null;
    throw error;
  }
  return { url: location.href, html: parts.join("").toWellFormed() };
};
