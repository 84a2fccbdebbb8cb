package samconfig

import (
	"maps"
	"path/filepath"
	"slices"

	"updraft/engine/template"
	"updraft/events"
)

// keys has what each option of sam deploy does here.
func keys() map[string]func(*reader, template.Entry) {
	type entry = template.Entry
	templateFile := func(r *reader, e entry) { r.Template = from(r.path, r.text(e)) }
	// These ask for what happens anyway, or concern only the SAM CLI's own output and its other commands.
	met := func(*reader, entry) {}
	unused := func(why string) func(*reader, entry) {
		return func(r *reader, e entry) {
			if isSet(e.Value) {
				r.warn(e.Key, why)
			}
		}
	}
	ownBucket := unused("code goes under artifacts/ in the installation's bucket")
	return map[string]func(*reader, entry){
		"stack_name":           func(r *reader, e entry) { r.Stack = r.text(e) },
		"region":               func(r *reader, e entry) { r.Region = r.text(e) },
		"profile":              func(r *reader, e entry) { r.Profile = r.text(e) },
		"template":             templateFile,
		"template_file":        templateFile,
		"parameter_overrides":  func(r *reader, e entry) { r.Parameters = r.pairs(e, parameterPairs) },
		"tags":                 func(r *reader, e entry) { r.Tags = r.pairs(e, tagPairs) },
		"image_repository":     func(r *reader, e entry) { r.Repositories[""] = r.text(e) },
		"image_repositories":   func(r *reader, e entry) { maps.Copy(r.Repositories, r.pairs(e, plainPairs)) },
		"confirm_changeset":    func(r *reader, e entry) { r.Confirm = r.flag(e) },
		"no_execute_changeset": func(r *reader, e entry) { r.PlanOnly = r.flag(e) },
		"disable_rollback":     func(r *reader, e entry) { r.NoRollback = r.flag(e) || r.NoRollback },
		"on_failure":           (*reader).onFailure,
		"signing_profiles": func(r *reader, e entry) {
			if isSet(e.Value) {
				r.fail(e.Key, "cannot be honoured, and the code would go unsigned. Remove it, and deploy the template that sam package --signing-profiles writes")
			}
		},

		"capabilities": met, "resolve_s3": met, "resolve_image_repos": met, "language_extensions": met,
		"use_json": met, "no_progressbar": met, "debug": met, "beta_features": met,

		"s3_bucket":               ownBucket,
		"s3_prefix":               ownBucket,
		"kms_key_id":              unused("code is encrypted as the installation's bucket is"),
		"metadata":                unused("code is uploaded with no metadata"),
		"force_upload":            unused("a file's key follows from its content, so one that is there is right"),
		"role_arn":                unused("the installation's provisioning role makes the resources"),
		"notification_arns":       unused("runs are announced on EventBridge"),
		"fail_on_empty_changeset": unused("a deploy with no changes succeeds, and updraft diff --fail tells the two apart"),
		"max_wait_duration":       unused("the command follows a run to its end, and --resource-timeout limits each resource"),
		"express":                 unused("--no-wait is its like here"),
		"guided":                  unused("the command asks for no settings"),
		"save_params":             unused("the command never writes this file"),
	}
}

func knownKeys() []string { return slices.Sorted(maps.Keys(keys())) }

// apply refuses what looks like a slip, since without a region or a profile the stack would go to another place.
func (r *reader) apply(entry template.Entry) {
	if take, known := keys()[entry.Key]; known {
		if entry.Value.Kind != template.NullNode {
			take(r, entry)
		}
	} else if hint := events.Suggest(entry.Key, knownKeys()); hint != "" {
		r.fail(entry.Key, "is not an option of sam deploy.%s", hint)
	} else {
		r.warn(entry.Key, "it is not an option of sam deploy")
	}
}

// onFailure takes DELETE as ROLLBACK: a first deploy that is rolled back leaves no stack.
func (r *reader) onFailure(entry template.Entry) {
	switch r.text(entry) {
	case "DO_NOTHING":
		r.NoRollback = true
	case "ROLLBACK", "DELETE":
	default:
		r.fail(entry.Key, "must be ROLLBACK, DELETE or DO_NOTHING")
	}
}

func isSet(n *template.Node) bool {
	return n.Text != "" && n.Value() != false || len(n.Items)+len(n.Entries) > 0
}

// from returns the path that a file names, which starts at the file's folder.
func from(file, path string) string {
	if path = filepath.FromSlash(path); path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(file), path)
}
