package embedded

import (
	"fmt"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"strings"

	"updraft/infra/sandbox/internal/wire"
)

var (
	roleTags         = regexp.MustCompile(`(?s)<Tags>.*</Tags>`)
	attachedPolicies = regexp.MustCompile(`(?s)<AttachedPolicies>(.*)</AttachedPolicies>`)
)

// iam keeps a role's AWS managed policies, tags and permissions boundary. Any name of a managed policy will do.
func (a *Account) iam(c *wire.Call) *wire.Response {
	form := c.Form()
	role, policy := "role "+form.Get("RoleName"), form.Get("PolicyArn")
	switch c.Operation {
	case "CreateRole", "GetRole":
		r := a.forward(c)
		if r.OK() {
			a.changeRole(role, form)
			body := roleTags.ReplaceAllLiteralString(string(r.Body), "")
			r.Body = []byte(strings.Replace(body, "</Role>", a.roleTags(role)+a.boundary(role)+"</Role>", 1))
		}
		return r
	case "DeleteRole":
		if len(a.keptNames(role, "policy ")) > 0 {
			return c.Fail(http.StatusConflict, "DeleteConflict", "Cannot delete entity, must detach all policies first.")
		}
		r := a.forward(c)
		if r.OK() {
			delete(a.kept, role)
		}
		return r
	case "ListAttachedRolePolicies":
		return a.listAttached(c, role)
	case "AttachRolePolicy", "DetachRolePolicy":
		if !strings.HasPrefix(policy, "arn:aws:iam::aws:policy/") {
			return a.forward(c)
		}
	case "TagRole", "UntagRole", "ListRoleTags", "PutRolePermissionsBoundary", "DeleteRolePermissionsBoundary":
	default:
		return a.forward(c)
	}
	if r := a.forward(wire.NewQuery(c.Request.Context(), "iam", url.Values{"Action": {"GetRole"}, "RoleName": form["RoleName"]})); !r.OK() {
		return r
	}
	switch c.Operation {
	case "AttachRolePolicy":
		a.keep(role, "policy "+policy, "attached")
	case "DetachRolePolicy":
		if a.kept[role]["policy "+policy] == "" {
			return c.Fail(http.StatusNotFound, "NoSuchEntity", "Policy "+policy+" was not found.")
		}
		delete(a.kept[role], "policy "+policy)
	case "DeleteRolePermissionsBoundary":
		delete(a.kept[role], "boundary")
	case "ListRoleTags":
		return c.Result(a.roleTags(role) + "<IsTruncated>false</IsTruncated>")
	}
	a.changeRole(role, form)
	return c.Result("")
}

func (a *Account) changeRole(role string, form url.Values) {
	for i := 1; form.Has(fmt.Sprintf("Tags.member.%d.Key", i)); i++ {
		a.keep(role, "tag "+form.Get(fmt.Sprintf("Tags.member.%d.Key", i)), form.Get(fmt.Sprintf("Tags.member.%d.Value", i)))
	}
	for i := 1; form.Has(fmt.Sprintf("TagKeys.member.%d", i)); i++ {
		delete(a.kept[role], "tag "+form.Get(fmt.Sprintf("TagKeys.member.%d", i)))
	}
	if boundary := form.Get("PermissionsBoundary"); boundary != "" {
		a.keep(role, "boundary", boundary)
	}
}

func (a *Account) roleTags(role string) string {
	var members string
	for _, key := range a.keptNames(role, "tag ") {
		members += "<member>" + wire.Element("Key", key) + wire.Element("Value", a.kept[role]["tag "+key]) + "</member>"
	}
	return "<Tags>" + members + "</Tags>"
}

func (a *Account) boundary(role string) string {
	arn := a.kept[role]["boundary"]
	if arn == "" {
		return ""
	}
	return "<PermissionsBoundary><PermissionsBoundaryType>Policy</PermissionsBoundaryType>" + wire.Element("PermissionsBoundaryArn", arn) + "</PermissionsBoundary>"
}

func (a *Account) listAttached(c *wire.Call, role string) *wire.Response {
	r := a.forward(c)
	if !r.OK() {
		return r
	}
	var members string
	if m := attachedPolicies.FindSubmatch(r.Body); m != nil {
		members = string(m[1])
	}
	for _, arn := range a.keptNames(role, "policy ") {
		members += "<member>" + wire.Element("PolicyName", path.Base(arn)) + wire.Element("PolicyArn", arn) + "</member>"
	}
	return c.Result("<AttachedPolicies>" + members + "</AttachedPolicies><IsTruncated>false</IsTruncated>")
}
