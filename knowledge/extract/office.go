package extract

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"golang.org/x/net/html/charset"
)

// An office is a DOCX, PPTX or XLSX file: a zip archive of XML parts that refer to each other.
type office struct {
	ctx      context.Context
	parts    map[string]*zip.File // by name, in lower case
	budget   budget
	elements int
}

// officeReader opens the archive, and hands its main part's name to read.
func officeReader(read func(o *office, main string) document) reader {
	return func(ctx context.Context, data []byte) (document, error) {
		if bytes.HasPrefix(data, []byte("\xd0\xcf\x11\xe0")) { // the container of both
			if bytes.Contains(data, []byte("E\x00n\x00c\x00r\x00y\x00p\x00t\x00")) {
				return document{}, errEncrypted
			}
			return document{}, errors.New("encrypted, or in the format of Office 97-2003: save a copy in today's format")
		}
		archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
		if err != nil {
			return document{}, fmt.Errorf("corrupt Office file: %w", err)
		}
		o := &office{ctx: ctx, parts: map[string]*zip.File{}}
		for _, file := range archive.File {
			o.parts[strings.ToLower(strings.ReplaceAll(file.Name, `\`, "/"))] = file
		}
		top := o.relations("")
		doc := read(o, top.ofKind("officeDocument"))
		doc.title = o.optional(top.ofKind("core-properties")).child("title").text()
		if doc.title == "PowerPoint Presentation" || doc.title == "Word Document" { // left by templates
			doc.title = ""
		}
		return doc, nil
	}
}

// An element is a node of XML. Names have no namespace. Its methods accept nil, so that
// a path through optional elements needs no checks.
type element struct {
	name     string
	attrs    []xml.Attr
	children []*element
	chars    []byte
}

// optional parses a part, or gives nil if there is none.
func (o *office) optional(name string) *element {
	if o.parts[strings.ToLower(name)] == nil {
		return nil
	}
	return o.parse(name, "", nil)
}

// parse gives a part's root. Elements named streamed go to each instead of into the tree.
func (o *office) parse(name, streamed string, each func(*element)) *element {
	file := o.parts[strings.ToLower(name)]
	if file == nil {
		refuse("corrupt Office file: the part %q is missing", name)
	}
	if file.Flags&1 != 0 {
		panic(refusal{errEncrypted})
	}
	o.budget.spend(int(min(file.UncompressedSize64, maxUnfolded+1))) // archive/zip holds a part to its stated size
	content, err := file.Open()
	if err != nil {
		refuse("corrupt Office file: %w", err)
	}
	defer content.Close()
	limited := &io.LimitedReader{R: content}
	decoder := xml.NewDecoder(limited)
	decoder.CharsetReader = charset.NewReaderLabel
	open, before := []*element{{}}, 0
	for {
		limited.N = maxToken
		token, err := decoder.Token()
		switch {
		case limited.N == 0:
			refuse("too large: %q has a tag or text of more than %d MB", name, maxToken>>20)
		case errors.Is(err, io.EOF) && len(open[0].children) > 0:
			return open[0].children[0]
		case err != nil:
			refuse("corrupt Office file: %q: %w", name, err)
		}
		top := open[len(open)-1]
		switch token := token.(type) {
		case xml.StartElement:
			if token.Name.Local == streamed {
				before = o.elements
			}
			o.budget.spend(8) // an element takes time, however short its name
			o.elements += 1 + len(token.Attr)/3
			open = append(open, &element{name: token.Name.Local, attrs: token.Attr})
			o.checkLimits(len(open))
		case xml.CharData:
			top.chars = append(top.chars, token...)
		case xml.EndElement:
			open = open[:len(open)-1]
			if parent := open[len(open)-1]; top.name == streamed {
				each(top)
				o.elements = before
			} else if top.name != "Fallback" { // a second copy, for old programs
				parent.children = append(parent.children, top)
			}
		}
	}
}

func (o *office) checkLimits(depth int) {
	switch {
	case o.ctx.Err() != nil:
		panic(refusal{o.ctx.Err()})
	case depth > maxDepth:
		refuse("corrupt Office file: nested more than %d deep", maxDepth)
	case o.elements > maxElements:
		refuse("too large: more than %d XML elements", maxElements)
	}
}

// relations are the parts and addresses that one part refers to.
type relations struct{ byID, byKind map[string]string }

func (r relations) ofKind(kind string) string { return r.byKind[kind] }

func (o *office) relations(part string) relations {
	folder, name := path.Split(part)
	found := relations{map[string]string{}, map[string]string{}}
	for _, r := range o.optional(folder + "_rels/" + name + ".rels").all("Relationship") {
		target := r.attr("Target")
		if r.attr("TargetMode") != "External" {
			if !path.IsAbs(target) {
				target = path.Join("/", folder, target)
			}
			target = target[1:]
		}
		found.byID[r.attr("Id")], found.byKind[path.Base(r.attr("Type"))] = target, target
	}
	return found
}

// root parses a file's main part, and makes sure that it is of the expected kind.
func (o *office) root(main, name string) *element {
	root := o.optional(main)
	if root == nil || root.name != name {
		refuse("corrupt Office file: it holds no %s", name)
	}
	return root
}

// child follows a path of names, taking the first match at each step.
func (e *element) child(path ...string) *element {
	if e == nil || len(path) == 0 {
		return e
	}
	for _, child := range e.children {
		if child.name == path[0] {
			return child.child(path[1:]...)
		}
	}
	return nil
}

// all gives the outermost descendants that have one of the names.
func (e *element) all(names ...string) (found []*element) {
	if e == nil {
		return nil
	}
	for _, child := range e.children {
		if slices.Contains(names, child.name) {
			found = append(found, child)
		} else {
			found = append(found, child.all(names...)...)
		}
	}
	return found
}

// attr gives an attribute; of id and r:id, it gives the second.
func (e *element) attr(name string) (value string) {
	if e == nil {
		return ""
	}
	for _, a := range e.attrs {
		if a.Name.Local == name && (value == "" || a.Name.Space != "") {
			value = a.Value
		}
	}
	return value
}

// value gives the setting at the end of a path.
func (e *element) value(path ...string) string { return e.child(path...).attr("val") }

func (e *element) text() string {
	if e == nil {
		return ""
	}
	return string(e.chars)
}

func isOn(flag string) bool { return flag == "1" || flag == "true" || flag == "on" }
