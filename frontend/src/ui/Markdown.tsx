import ReactMarkdown, { type Components, defaultUrlTransform } from "react-markdown";
import remarkGfm from "remark-gfm";

import "./markdown.css";

const link = (href: string | undefined, children: React.ReactNode) => (
  <a href={href} target="_blank" rel="noreferrer">
    {children}
  </a>
);

const COMPONENTS: Components = {
  a: ({ href, children }) => link(href, children),
  // Loading an image would tell its host who reads the text.
  img: ({ src, alt }) => link(src, alt || src),
};

interface Props {
  children: string;
  /** This says where a link leads, for a text whose links are relative to its own place. */
  resolve?: (url: string) => string;
}

/** HTML in the text stays text. */
export const Markdown = ({ children, resolve = (url) => url }: Props) => (
  <div className="markdown">
    <ReactMarkdown
      remarkPlugins={[remarkGfm]}
      components={COMPONENTS}
      urlTransform={(url) => defaultUrlTransform(resolve(url))}
    >
      {children}
    </ReactMarkdown>
  </div>
);
