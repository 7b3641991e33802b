import { memo, type ReactNode } from "react";
import ReactMarkdown, { type Components } from "react-markdown";
import remarkGfm from "remark-gfm";

const PLUGINS = [remarkGfm];

/** A relative link would act on the console itself: `#key=` would sign the reader in as someone else. */
function onlyOutward(url: string): string | undefined {
  return /^(https?:\/\/|mailto:)/i.test(url) && !url.toLowerCase().includes("#key=") ? url : undefined;
}

function Link({ href, children }: { href?: string; children?: ReactNode }) {
  if (!href) return children;
  return (
    <a href={href} title={href} target="_blank" rel="noopener noreferrer nofollow">
      {children}
    </a>
  );
}

// Loading an image would send its URL, and whatever a model was tricked into putting in it, to its host.
const COMPONENTS: Components = { a: Link, img: ({ src, alt }) => <Link href={src}>{alt || src}</Link> };

/** HTML in the text is shown as text, and nothing in it is ever fetched. */
export default memo(function Markdown({ text }: { text: string }) {
  return (
    <div className="prose">
      <ReactMarkdown remarkPlugins={PLUGINS} components={COMPONENTS} urlTransform={onlyOutward}>
        {text}
      </ReactMarkdown>
    </div>
  );
});
