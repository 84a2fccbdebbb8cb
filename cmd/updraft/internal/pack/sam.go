package pack

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"updraft/engine/template"
)

const (
	samPrefix   = "AWS::Serverless::"
	samFunction = samPrefix + "Function"
	samLayer    = samPrefix + "LayerVersion"
)

// inRegistry matches an image's name that starts with a host.
var inRegistry = regexp.MustCompile(`^(localhost|[\w-]+[.:][\w.:-]+)/`)

// IsSAM reports whether a template names SAM's transform.
func IsSAM(root *template.Node) bool {
	section := root.Get("Transform")
	return section != nil && slices.ContainsFunc(append([]*template.Node{section}, section.Items...), func(n *template.Node) bool {
		return n.Text == "AWS::Serverless-2016-10-31"
	})
}

// Preview gives SAM's local paths the addresses that a deploy would, so that the transform can run with no upload. It
// leaves all else, and any path that cannot be packaged, as it is.
func Preview(root *template.Node, file string, bucket Bucket) (changed bool) {
	p := &packer{bucket: bucket, keys: map[source]string{}, open: []string{file}, preview: true}
	p.template(root)
	return p.Changed
}

// samSlots lists the properties that the SAM CLI packages, but for a function's.
func samSlots(resourceType string) []slot {
	switch resourceType {
	case samLayer:
		return []slot{{path: "ContentUri", zipped: true}}
	case samPrefix + "Api", samPrefix + "HttpApi", samPrefix + "StateMachine":
		return []slot{{path: "DefinitionUri"}}
	case samPrefix + "GraphQLApi":
		return []slot{{path: "SchemaUri"}, {path: "Functions.*.CodeUri"}, {path: "Resolvers.*.*.CodeUri"}}
	case samPrefix + "Application":
		return []slot{{path: "Location", nested: true}}
	}
	return nil
}

// serverless packages a resource of SAM.
func (p *packer) serverless(resourceType string, resource template.Entry, globals *template.Node) {
	properties := resource.Value.Get("Properties")
	switch resourceType {
	case samFunction:
		p.function(resource, globals)
	case samLayer:
		p.warnIfUnbuilt(resource, properties.Get("ContentUri"), nil)
	}
	for _, s := range samSlots(resourceType) {
		p.fill(properties, s, resource.Key)
	}
}

// function packages the code that a function has: its own, that of Globals, or else the template's folder.
func (p *packer) function(resource template.Entry, globals *template.Node) {
	properties := resource.Value.Get("Properties")
	if properties == nil && globals.Get("Function") != nil && resource.Value.Kind == template.MapNode {
		properties = &template.Node{Kind: template.MapNode, Line: resource.Line}
		resource.Value.Entries = append(resource.Value.Entries, template.Entry{Key: "Properties", Line: resource.Line, Value: properties})
	}
	if properties == nil || properties.Kind != template.MapNode || properties.Get("InlineCode") != nil {
		return
	}
	if kind := properties.Get("PackageType"); properties.Get("ImageUri") != nil || kind != nil && kind.Text == "Image" {
		p.image(properties, resource.Key)
		return
	}
	setting := func(name string) *template.Node {
		ignored := resource.Value.Get("IgnoreGlobals")
		if own := properties.Get(name); own != nil || ignored != nil &&
			(ignored.Text == "*" || slices.ContainsFunc(ignored.Items, func(n *template.Node) bool { return n.Text == name })) {
			return own
		}
		return globals.Get("Function").Get(name)
	}
	code := setting("CodeUri")
	if code == nil {
		// A macro may yet give it code.
		if p.preview || slices.ContainsFunc([]*template.Node{properties, globals, globals.Get("Function")}, func(n *template.Node) bool { return n.Get("Fn::Transform") != nil }) {
			return
		}
		code = &template.Node{Kind: template.StringNode, Line: resource.Line, Text: "."}
		p.warn(resource.Key, "has no CodeUri, so its code is the template's whole folder, as with the SAM CLI. Name a folder if that holds anything private.")
	}
	// Each function gets the path for itself, so that one in Globals that none uses need not exist.
	if properties.Get("CodeUri") == nil && isLocal(code) {
		properties.Entries = append(properties.Entries, template.Entry{Key: "CodeUri", Line: code.Line, Value: code})
	}
	p.warnIfUnbuilt(resource, code, setting("Runtime"))
	p.fill(properties, slot{path: "CodeUri", zipped: true}, resource.Key)
}

func isLocal(n *template.Node) bool {
	return n != nil && n.Kind == template.StringNode && n.Text != "" && !strings.Contains(n.Text, "://") && !strings.Contains(n.Text, "{{resolve:")
}

// image replaces an ImageUri that names an archive, or an image with no registry, by its address in ECR.
func (p *packer) image(parent *template.Node, logicalID string) {
	old := parent.Get("ImageUri")
	if p.images == nil || !isLocal(old) {
		return
	}
	name := old.Text
	archive, _ := filepath.Abs(p.locate(name)) // Without it the name is taken for Docker's.
	if info, err := os.Stat(archive); err == nil && info.Mode().IsRegular() {
		name = archive
	} else if inRegistry.MatchString(name) {
		return
	}
	uri, err := p.images(p.prefix+logicalID, name)
	if err != nil {
		p.fail(logicalID, old.Line, fmt.Sprintf("ImageUri names the local image %q, which cannot be packaged: %v.", old.Text, err))
		return
	}
	p.set(parent, "ImageUri", &template.Node{Kind: template.StringNode, Line: old.Line, Text: uri})
}

func (p *packer) warn(logicalID, text string) {
	p.Warnings = append(p.Warnings, p.prefix+logicalID+" "+text)
}
