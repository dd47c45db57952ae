"""What LightGBM needs that other estimators do not. It is never imported here, as it need not be installed."""

import re
from collections.abc import Mapping
from typing import Any

# Its estimators accept any keyword. These are the ones that bear on training, each with its aliases.
_NAMES = """
alpha auc_mu_weights bagging_by_query bagging_fraction=bagging=sub_row=subsample bagging_freq=subsample_freq
bagging_seed=bagging_fraction_seed bin_construct_sample_cnt=subsample_for_bin boost_from_average
boosting=boost=boosting_type cat_l2 cat_smooth
categorical_feature=cat_column=cat_feature=categorical_column=categorical_features cegb_penalty_feature_coupled
cegb_penalty_feature_lazy cegb_penalty_split cegb_tradeoff data_random_seed=data_seed data_sample_strategy
deterministic device_type=device drop_rate=rate_drop drop_seed early_stopping_min_delta
early_stopping_round=early_stopping=early_stopping_rounds=n_iter_no_change enable_bundle=bundle=is_enable_bundle
eval_at=map_at=map_eval_at=ndcg_at=ndcg_eval_at extra_seed extra_trees=extra_tree fair_c
feature_contri=fc=feature_contrib=feature_penalty=fp feature_fraction=colsample_bytree=sub_feature
feature_fraction_bynode=colsample_bynode=sub_feature_bynode feature_fraction_seed feature_pre_filter
first_metric_only force_col_wise force_row_wise forcedbins_filename
forcedsplits_filename=forced_splits=forced_splits_file=forced_splits_filename=fs gpu_device_id gpu_device_id_list
gpu_platform_id gpu_use_dp histogram_pool_size=hist_pool_size interaction_constraints
is_enable_sparse=enable_sparse=is_sparse=sparse
is_provide_training_metric=is_training_metric=train_metric=training_metric is_unbalance=unbalance=unbalanced_sets
label_gain lambda_l1=l1_regularization=reg_alpha lambda_l2=l2_regularization=lambda=reg_lambda lambdarank_norm
lambdarank_position_bias_regularization lambdarank_truncation_level learning_rate=eta=shrinkage_rate linear_lambda
linear_tree=linear_trees max_bin=max_bins max_bin_by_feature max_cat_threshold max_cat_to_onehot
max_delta_step=max_leaf_output=max_tree_output max_depth max_drop metric=metric_types=metrics
metric_freq=output_freq min_data_in_bin
min_data_in_leaf=min_child_samples=min_data=min_data_per_leaf=min_samples_leaf min_data_per_group
min_gain_to_split=min_split_gain
min_sum_hessian_in_leaf=min_child_weight=min_hessian=min_sum_hessian=min_sum_hessian_per_leaf
monotone_constraints=mc=monotone_constraint=monotonic_cst
monotone_constraints_method=mc_method=monotone_constraining_method
monotone_penalty=mc_penalty=monotone_splits_penalty=ms_penalty multi_error_top_k
neg_bagging_fraction=neg_bagging=neg_sub_row=neg_subsample num_class=num_classes num_gpu num_grad_quant_bins
num_iterations=max_iter=n_estimators=n_iter=nrounds=num_boost_round=num_iteration=num_round=num_rounds=num_tree=num_trees
num_leaves=max_leaf=max_leaf_nodes=max_leaves=num_leaf num_threads=n_jobs=nthread=nthreads=num_thread
objective=app=application=loss=objective_type objective_seed other_rate path_smooth poisson_max_delta_step
pos_bagging_fraction=pos_bagging=pos_sub_row=pos_subsample pred_early_stop pred_early_stop_freq
pred_early_stop_margin quant_train_renew_leaf refit_decay_rate reg_sqrt scale_pos_weight
seed=random_seed=random_state sigmoid skip_drop stochastic_rounding top_k=topk top_rate
tree_learner=tree=tree_learner_type=tree_type tweedie_variance_power uniform_drop use_missing use_quantized_grad
verbosity=verbose xgboost_dart_mode zero_as_missing
"""
SPELLINGS = frozendict({name: own for entry in _NAMES.split() for own in [tuple(entry.split("="))] for name in own})
_REFUSED_IN_NAMES = re.compile(r'[\[\]{}":,]')


def is_lightgbm(part: Any) -> bool:
    return any(base.__module__.partition(".")[0] == "lightgbm" for base in type(part).__mro__)


def given_as(part: Any, name: str) -> dict[str, Any]:
    """The parameter's values, under whichever of its names are set."""
    params = part.get_params(deep=False)
    return {alias: params[alias] for alias in SPELLINGS[name] if params.get(alias) is not None}


def usual_name(part: Any, name: str) -> str:
    """Set under an alias, a parameter would lose to the value that the estimator holds under another."""
    params = part.get_params(deep=False)
    return next((alias for alias in SPELLINGS[name] if alias in params), name)


def settle(part: Any) -> None:
    """One thread, no chatter, and no choice of algorithm by timing, which could change the last digits."""
    settings: dict[str, Any] = dict.fromkeys(["n_jobs", *given_as(part, "n_jobs")], 1)
    if not given_as(part, "verbose"):
        settings["verbose"] = -1
    if not given_as(part, "force_col_wise") | given_as(part, "force_row_wise"):
        settings["force_col_wise"] = True
    part.set_params(**settings)


def stops_early(part: Any, fit_params: Mapping[str, Any]) -> bool:
    callbacks = [own for name, given in fit_params.items() if name.endswith("callbacks") for own in given or []]
    rounds = [*given_as(part, "early_stopping_round").values(), *(getattr(c, "stopping_rounds", 0) for c in callbacks)]
    return any(count > 0 for count in rounds)


def accepted_names(names: list[Any]) -> list[Any]:
    """Column names as they are, but for those with characters that it refuses."""
    return [
        f"{_REFUSED_IN_NAMES.sub('_', name)}_{at}"
        if _REFUSED_IN_NAMES.search(str(name)) and type(name) is str
        else name
        for at, name in enumerate(names)
    ]
