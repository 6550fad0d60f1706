package apiserver

import (
	"fmt"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/kube-openapi/pkg/validation/spec"
	kjson "sigs.k8s.io/json"
)

// Definition is a CustomResourceDefinition, which says how its objects are stored.
type Definition struct {
	spec   apiextensionsv1.CustomResourceDefinitionSpec
	shapes map[string]func() (*shape, error)
}

// shape is one version of a definition.
type shape struct {
	schema *structuralschema.Structural
	types  managedfields.TypeConverter
	// ownsStatus is set when status is a subresource, which a write leaves alone.
	ownsStatus bool
}

// ParseDefinition reads the JSON of an apiextensions.k8s.io/v1 CustomResourceDefinition.
func ParseDefinition(crd []byte) (*Definition, error) {
	var parsed apiextensionsv1.CustomResourceDefinition
	if err := kjson.UnmarshalCaseSensitivePreserveInts(crd, &parsed); err != nil {
		return nil, err
	}
	definition := &Definition{spec: parsed.Spec, shapes: map[string]func() (*shape, error){}}
	for _, version := range parsed.Spec.Versions {
		gvk := schema.GroupVersionKind{Group: parsed.Spec.Group, Version: version.Name, Kind: parsed.Spec.Names.Kind}
		definition.shapes[version.Name] = sync.OnceValues(func() (*shape, error) { return shapeOf(gvk, version) })
	}
	return definition, nil
}

func (d *Definition) namespaced() bool {
	return d.spec.Scope != apiextensionsv1.ClusterScoped
}

func (d *Definition) plural() string {
	return d.spec.Names.Plural
}

func (d *Definition) storageVersion() string {
	for _, version := range d.spec.Versions {
		if version.Storage {
			return version.Name
		}
	}
	return ""
}

func (d *Definition) convertsByWebhook() bool {
	return d.spec.Conversion != nil && d.spec.Conversion.Strategy == apiextensionsv1.WebhookConverter
}

func (d *Definition) shape(version string) (*shape, error) {
	load, served := d.shapes[version]
	if !served {
		return nil, fmt.Errorf("it has no version %q", version)
	}
	return load()
}

func shapeOf(gvk schema.GroupVersionKind, version apiextensionsv1.CustomResourceDefinitionVersion) (*shape, error) {
	if version.Schema == nil || version.Schema.OpenAPIV3Schema == nil {
		return nil, fmt.Errorf("its version %q has no schema", version.Name)
	}
	var props apiextensions.JSONSchemaProps
	if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(version.Schema.OpenAPIV3Schema, &props, nil); err != nil {
		return nil, err
	}
	structural, err := structuralschema.NewStructural(&props)
	if err != nil {
		return nil, err
	}

	root := structural.ToKubeOpenAPI()
	declareResource(root)
	root.AddExtension("x-kubernetes-group-version-kind", []any{
		map[string]any{"group": gvk.Group, "version": gvk.Version, "kind": gvk.Kind},
	})
	types, err := managedfields.NewTypeConverter(map[string]*spec.Schema{gvk.Kind: root}, false)
	if err != nil {
		return nil, err
	}
	return &shape{
		schema:     structural,
		types:      types,
		ownsStatus: version.Subresources != nil && version.Subresources.Status != nil,
	}, nil
}

// declareResource adds the fields that every object has and a CRD leaves out,
// to the resource itself and to those embedded in it.
func declareResource(resource *spec.Schema) {
	declareEmbedded(resource)
	resource.SetProperty("apiVersion", *spec.StringProperty())
	resource.SetProperty("kind", *spec.StringProperty())
	resource.SetProperty("metadata", metadataSchema())
}

func declareEmbedded(parent *spec.Schema) {
	visit := func(child *spec.Schema) {
		if embedded, _ := child.Extensions.GetBool("x-kubernetes-embedded-resource"); embedded {
			declareResource(child)
		} else {
			declareEmbedded(child)
		}
	}
	for name, property := range parent.Properties {
		visit(&property)
		parent.Properties[name] = property
	}
	if parent.Items != nil && parent.Items.Schema != nil {
		visit(parent.Items.Schema)
	}
	if parent.AdditionalProperties != nil && parent.AdditionalProperties.Schema != nil {
		visit(parent.AdditionalProperties.Schema)
	}
}

// metadataSchema is ObjectMeta, as far as it decides how fields are owned.
func metadataSchema() spec.Schema {
	open := func() *spec.Schema {
		object := new(spec.Schema).Typed("object", "")
		object.AddExtension("x-kubernetes-preserve-unknown-fields", true)
		return object
	}
	finalizers := spec.ArrayProperty(spec.StringProperty())
	finalizers.AddExtension("x-kubernetes-list-type", "set")
	owner := open().SetProperty("uid", *spec.StringProperty())
	owner.AddExtension("x-kubernetes-map-type", "atomic")
	owners := spec.ArrayProperty(owner)
	owners.AddExtension("x-kubernetes-list-type", "map")
	owners.AddExtension("x-kubernetes-list-map-keys", []any{"uid"})

	return *open().
		SetProperty("labels", *spec.MapProperty(spec.StringProperty())).
		SetProperty("annotations", *spec.MapProperty(spec.StringProperty())).
		SetProperty("finalizers", *finalizers).
		SetProperty("ownerReferences", *owners)
}
