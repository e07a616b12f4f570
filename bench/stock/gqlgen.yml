schema: [schema.graphqls]
exec: { package: generated, layout: single-file, filename: generated/generated.go }
model: { package: generated, filename: generated/models_gen.go }

omit_gqlgen_version_in_file_notice: true
skip_mod_tidy: true
skip_validation: true
