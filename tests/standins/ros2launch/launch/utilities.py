def normalize_to_list_of_substitutions(subs):
    return subs if isinstance(subs, list) else [subs]


def perform_substitutions(context, subs):
    return "".join(each if isinstance(each, str) else each.perform(context) for each in subs)


def visit_all_entities_and_collect_futures(entity, context):
    for sub_entity in entity.visit(context) or ():
        visit_all_entities_and_collect_futures(sub_entity, context)
